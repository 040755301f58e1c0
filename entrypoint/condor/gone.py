"""Announce that a worker has gone for good, and that none of its jobs is still running.

The head keeps the announcement for submit nodes to read. It is a master's ad, since a worker may send that kind too.
"""

import tempfile
import time
from collections.abc import Iterable

from entrypoint.condor import tools
from entrypoint.system import paths

LIFETIME = 7500  # longer than the lease that `up` and the chart give their workers


def of_host(name: str) -> str:
    return f"@{name.rpartition('@')[2].lower()}"


def _advertise(command: str, ads: Iterable[str], timeout: float) -> tools.Reply:
    with tempfile.NamedTemporaryFile("w", dir=paths.RUN, buffering=1) as file:
        file.write("\n".join(ads))
        return tools.run("condor_advertise", "-multiple", command, file.name, timeout=timeout)


def announce(whats: Iterable[str], timeout: float = 10) -> tools.Reply:
    rest = f"GoneAt = {int(time.time())}\nClassAdLifetime = {LIFETIME}\n"
    ads = (f'MyType = "DaemonMaster"\nName = "gone:{what}"\nGone = "{what}"\n{rest}' for what in whats)
    return _advertise("UPDATE_MASTER_AD", ads, timeout)


def invalidate(daemon: str, kind: str, which: str) -> None:
    _advertise(f"INVALIDATE_{daemon}_ADS", [f'MyType = "Query"\nTargetType = "{kind}"\nRequirements = {which}\n'], 10)


def forget(hosts: Iterable[str]) -> tools.Reply:
    """For the head: drop their slots, so that no job is sent to them, and tell the submit nodes."""
    whats = list(map(of_host, hosts))
    theirs = f'stringListIMember(strcat("@", Machine), "{",".join(whats)}")'
    invalidate("STARTD", "Machine", theirs)
    return announce(whats)
