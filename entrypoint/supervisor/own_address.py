"""On a node with several networks, have the daemons advertise their address on the one that leads to the head."""

from collections.abc import Callable

from entrypoint.condor import addresses, tools
from entrypoint.settings.parsing import Address
from entrypoint.system import network, paths, processes
from entrypoint.system.messages import say

FILE = paths.RUN / "interface.conf"  # config.d/20-network.conf includes it


def _has_a_choice() -> bool:
    return sum(not address.startswith("127.") for address in network.interfaces()) > 1


def _take(heads: set[str], port: int) -> str | None:
    """Put the address in the config. Return it if that is a change, and the admin has not chosen."""
    ours = network.sources(heads, port)
    before = FILE.read_text().split()[-1] if FILE.exists() else None
    if not ours or before in ours or (before is None and not _has_a_choice()):
        return None
    draft = FILE.with_suffix(".new")
    draft.write_text(f"NETWORK_INTERFACE = {ours[0]}\n")
    draft.replace(FILE)
    reply = tools.run("condor_config_val", "NETWORK_INTERFACE")
    if not reply.ok:  # the admin's ENABLE_IPV4 or ENABLE_IPV6 rules it out
        FILE.unlink()
    return ours[0] if reply.output == ours[0] else None


def choose(head: Address) -> None:
    """Before the daemons start. Only a node that has a choice waits for the look-up."""
    if _has_a_choice():
        _take(network.resolve(head.host, head.port), head.port)


def correct(restart: Callable[[], object], heads: set[str], port: int) -> bool:
    """The head, or its network, may come later. Say whether the daemons were restarted.

    They are not under a running job. They then take up to five minutes to notice their new address.
    """
    if chosen := _take(heads, port):
        advertised = addresses.endpoint(tools.local_address("master") or "").rpartition(":")[0]
        if chosen != advertised and not any(processes.find("condor_starter")):
            say(f"the head is reached from {chosen}, so HTCondor starts again with that address")
            restart()
            return True
    return False
