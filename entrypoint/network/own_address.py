"""Have the daemons advertise an address that works: on the network that leads to the head, and with their broker's."""

import queue
import re
import time
from collections.abc import Callable
from typing import NoReturn

from condorbox.rules.messages import say
from condorbox.rules.parsing import Address
from entrypoint.condor import addresses, tools
from entrypoint.system import files, network, paths, processes

FILE = paths.RUN / "interface.conf"  # config.d/20-network.conf includes it


def _has_a_choice() -> bool:
    return sum(not address.startswith("127.") for address in network.interfaces()) > 1


def _take(heads: set[str], port: int) -> str | None:
    """Put our address in the config. Return it if it is new, and the admin has not set another."""
    ours = network.sources(heads, port)
    before = FILE.read_text().split()[-1] if FILE.exists() else None
    if not ours or before in ours or (before is None and not _has_a_choice()):
        return None
    files.replace_text(FILE, f"NETWORK_INTERFACE = {ours[0]}\n")
    reply = tools.run("condor_config_val", "NETWORK_INTERFACE")
    if not reply.ok:  # the admin's ENABLE_IPV4 or ENABLE_IPV6 rules it out
        FILE.unlink()
    return ours[0] if reply.output == ours[0] else None


def choose(head: Address) -> None:
    """Call this before the daemons start. Only a node on several networks waits for the look-up."""
    if _has_a_choice():
        _take(network.resolve(head.host, head.port), head.port)


def correct(restart: Callable[[], object], heads: set[str], port: int) -> bool:
    """Choose the address again, since the head or its network may come later. Return whether the daemons restart.

    They are not restarted under a running job, and then take up to five minutes to notice their new address.
    """
    if chosen := _take(heads, port):
        advertised = addresses.endpoint(tools.local_address("master") or "").rpartition(":")[0]
        if chosen != advertised and not any(processes.find("condor_starter")):
            say(f"the head is reached from {chosen}, so HTCondor starts again with that address")
            restart()
            return True
    return False


def follow(registrations: queue.SimpleQueue[re.Match[str]], restart: Callable[[], object]) -> NoReturn:
    """Restart the daemons when their broker gives this node a number that they do not advertise.

    Without a restart, they are unreachable for up to five minutes. No restart is made while a job uses the broker.
    """
    while True:
        number = registrations.get()[2].rpartition("#")[2].strip()
        while not (address := tools.local_address("startd") or tools.local_address("schedd")):
            time.sleep(0.5)
        busy = ("condor_starter", *["condor_shadow"] * addresses.is_brokered(address))
        if not re.search(rf"#{number}\b", address) and not any(processes.find(*busy)):
            say("the broker has given this node a new address, so HTCondor starts again with it")
            restart()
