"""Have the daemons advertise an address that works: on the network that leads to the head, and with their broker's."""

import queue
import re
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from condorbox.rules.messages import say
from condorbox.rules.parsing import Address
from entrypoint.condor import addresses, head_address, tools
from entrypoint.system import files, network, paths, processes

FILE = paths.RUN / "interface.conf"  # config.d/20-network.conf includes it
PROMPT_SECONDS = 0.25  # for a look-up, after which the daemons start without it


def _has_a_choice(*, with_ipv6: bool = False) -> bool:
    """HTCondor puts an IPv4 address first if it has one."""
    own = [address for address in network.interfaces() if not address.startswith("127.")]
    ipv4 = [address for address in own if ":" not in address]
    return len(own if with_ipv6 or not ipv4 else ipv4) > 1


def _take(heads: set[str], port: int) -> str | None:
    """Put our address in the config. Return it if it is new, and the admin has not set another."""
    ours = network.sources(heads, port)
    before = FILE.read_text().split()[-1] if FILE.exists() else None
    if not ours or before in ours or (before is None and not _has_a_choice(with_ipv6=":" in ours[0])):
        return None
    files.replace_text(FILE, f"NETWORK_INTERFACE = {ours[0]}\n")
    reply = tools.run("condor_config_val", "NETWORK_INTERFACE")
    if not reply.ok:  # the admin's ENABLE_IPV4 or ENABLE_IPV6 rules it out
        FILE.unlink()
    return ours[0] if reply.output == ours[0] else None


def choose(head: Address) -> None:
    """Call this before the daemons start. Only a node on several networks waits for a slow look-up."""
    answers: list[set[str]] = []
    look_up = threading.Thread(target=lambda: answers.append(network.resolve(head.host, head.port)), daemon=True)
    look_up.start()
    look_up.join(None if _has_a_choice() else PROMPT_SECONDS)
    found = answers[0] if answers else set()
    head_address.note(head, found)
    _take(found, head.port)


def correct(restart: Callable[[], object], heads: set[str], port: int) -> bool:
    """Choose the address again, since the head or its network may come later. Return whether the daemons restart.

    They are not restarted under a running job, and then take up to five minutes to notice their new address.
    """
    if chosen := _take(heads, port):
        advertised = addresses.ip(tools.local_address("master") or "")
        if chosen != advertised and not any(processes.find("condor_starter")):
            say(f"the head is reached from {chosen}, so HTCondor starts again with that address")
            restart()
            return True
    return False


def as_heard(daemons: Address) -> Address:
    """On a node with only IPv6, HTCondor listens on ::1 and not on 127.0.0.1."""
    has_only_ipv6 = daemons.host == "127.0.0.1" and ":" in addresses.ip(tools.local_address("master") or "")
    return Address("::1", daemons.port) if has_only_ipv6 else daemons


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
