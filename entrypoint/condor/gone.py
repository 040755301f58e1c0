"""Word that a worker has gone for good, and that none of its jobs is still running.

The head keeps it for submit nodes to read, as a master's ad: that is the one kind which a worker may send too.
"""

import re
import tempfile
import time
from collections.abc import Iterable

from entrypoint.condor import addresses, tools
from entrypoint.system import paths

LIFETIME = 7500  # longer than the lease that `up` and the chart give their workers


def of_host(name: str) -> str:
    return f"@{name.rpartition('@')[2].lower()}"


def of_startd(address: str) -> str:
    """The parts of its address that stay the same while it runs."""
    return f"{addresses.endpoint(address)}/{addresses.daemon(address)}"


def _advertise(command: str, ads: Iterable[str], timeout: float) -> tools.Reply:
    with tempfile.NamedTemporaryFile("w", dir=paths.RUN, buffering=1) as file:
        file.write("\n".join(ads))
        return tools.run("condor_advertise", "-multiple", command, file.name, timeout=timeout)


def announce(whats: Iterable[str], timeout: float = 10) -> tools.Reply:
    rest = f"GoneAt = {int(time.time())}\nClassAdLifetime = {LIFETIME}\n"
    ads = (f'MyType = "DaemonMaster"\nName = "gone:{what}"\nGone = "{what}"\n{rest}' for what in whats)
    return _advertise("UPDATE_MASTER_AD", ads, timeout)


def forget(hosts: Iterable[str]) -> tools.Reply:
    """For the head: drop their slots, so that no job is sent to them, and tell the submit nodes."""
    whats = list(map(of_host, hosts))
    theirs = f'stringListIMember(strcat("@", Machine), "{",".join(whats)}")'
    _advertise("INVALIDATE_STARTD_ADS", [f'MyType = "Query"\nTargetType = "Machine"\nRequirements = {theirs}\n'], 10)
    return announce(whats)


def announced() -> dict[str, int]:
    reply = tools.run("condor_status", "-master", "-constraint", "isString(Gone)", "-af", "Gone", "GoneAt")
    return {what: int(at) for what, at in re.findall(r"^(\S+) ([0-9]+)$", reply.output, re.MULTILINE)}
