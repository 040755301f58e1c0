"""The supervisor's latest look-up of the head's name, which daemons and commands take instead of making their own.

A name server may not answer at all for a name that it does not know, and HTCondor does nothing else while it waits.
config.d/20-network.conf reads the file.
"""

from contextlib import suppress

from condorbox.rules.parsing import Address
from entrypoint.condor import addresses
from entrypoint.system import files, network, paths

FILE = paths.RUN / "head.conf"
NOW, LAST = "CONDORBOX_HEAD_NOW", "CONDORBOX_HEAD_LAST"
NOWHERE = "_does_not_resolve"  # HTCondor refuses a name with an underscore, and asks no name server


def macros() -> dict[str, str]:
    """Empty until the supervisor runs."""
    with suppress(FileNotFoundError):
        return {name: value for name, _, value in map(str.split, FILE.read_text().splitlines())}
    return {}


def note(head: Address, found: set[str]) -> None:
    before, now = macros(), f"{head.host}{NOWHERE}"
    if found:
        best = Address(network.best(found, head.port), head.port)
        now = str(best) if best == head else f"{best}?alias={head.host}"
    after = {NOW: now, LAST: now if found else before.get(LAST, now)}
    if after != before:
        with suppress(OSError):  # the volume may be full
            files.replace_text(FILE, "".join(f"{name} = {value}\n" for name, value in after.items()))


def current(head: Address) -> set[str]:
    """Like `network.resolve`, but with no wait on a node that has started."""
    if not (now := macros().get(NOW)):
        return network.resolve(head.host, head.port)
    return set() if now.endswith(NOWHERE) else {addresses.ip(now)}
