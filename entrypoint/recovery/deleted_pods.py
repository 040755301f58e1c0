"""On the head: notice that a worker's pod has been deleted. A headless Service lists the pods, so no Role is needed."""

import re
import time
from typing import NoReturn

from condorbox.rules.messages import say
from condorbox.rules.parsing import PORT
from entrypoint.condor import gone, tools
from entrypoint.system import network

PERIOD = 3
ASK_SECONDS = 45  # half of the time for which the collector keeps a silent worker


def _workers() -> dict[str, str]:
    """The workers' host names, by IP address."""
    reply = tools.run("condor_status", "-constraint", 'SlotType != "Dynamic"', "-af", "MyAddress", "Machine")
    return dict(re.findall(r"^<\[?(.*?)\]?:\d+[?>].* ([\w.-]+)$", reply.output, re.MULTILINE))


def watch(service: str) -> NoReturn:
    hosts: dict[str, str] = {}  # the workers that the Service has listed, by address
    listed: set[str] = set()
    ask_at = 0.0
    while True:
        time.sleep(PERIOD)
        # The Service lists this pod too, so an empty list means that the look-up failed.
        if not (now := network.resolve(service, PORT)):
            continue
        if listed - now or time.monotonic() > ask_at:
            hosts |= {address: host for address, host in _workers().items() if address in listed | now}
            ask_at = time.monotonic() + ASK_SECONDS
        listed = now
        # A pod that was deleted by force may still be running.
        ended = {address: hosts[address] for address in hosts.keys() - now if not network.listens({address}, PORT)}
        # A pod that has taken over the name is another worker, and its jobs stay.
        names = set(ended.values()) - {host for address, host in _workers().items() if address in now} if ended else ()
        if not names or gone.forget(names).ok:
            hosts = {address: host for address, host in hosts.items() if address not in ended}
            for name in names:
                say(f"the pod of {name} has gone")
