"""Every phrase of HTCondor's debug output that we act on. Add one only if no ClassAd reports it soon enough.

Each is spelt as in HTCondor's source, with its printf fields, so that it can be looked for in the program itself.
A build does that, and so a version that has reworded a phrase cannot switch recovery off unnoticed.
"""

import re
import sys
from enum import Enum
from functools import cached_property
from pathlib import Path

# Each is a program and its log.
SCHEDD, AUDIT = ("condor_schedd", "SchedLog"), ("condor_schedd", "SchedAuditLog")
SHADOW, STARTER = ("condor_shadow", "ShadowLog"), ("condor_starter", "StarterLog")
STARTD = "condor_startd", "StartLog"


class Phrase(Enum):
    PARALLEL_JOB_WAITS = SCHEDD, "Found %zu potential dedicated resources"
    PARALLEL_JOB_ENDED = SCHEDD, "In DedicatedScheduler::reaper"
    RELEASE_FAILED = SCHEDD, "ERROR in releaseClaim(): canot connect to startd %s"
    SLOT_MISSING = SCHEDD, "Dedicated Scheduler:: couldn't find machine"
    MATCH_DELETED = SCHEDD, "Match record (%s, %d.%d) deleted"
    SEND_FAILED = SCHEDD, "Failed to send %s to %s: "
    CLAIM_TIMED_OUT = SCHEDD, "Timed out requesting claim"
    TRANSFORM_LOADED = SCHEDD, "JOB_TRANSFORM_%s setup as transform rule"
    TRANSFORMS_APPLIED = SCHEDD, "job_transforms for "

    CONNECTION = AUDIT, "(cid:%llu) "  # begins each line
    CALLER = AUDIT, "Command=%s, peer=%s"
    IDENTITY = AUDIT, "AuthMethod=%s, AuthId=%s, CondorId=%s"

    SHADOW_STARTED = SHADOW, "Initializing a %s shadow for job %d.%d"
    JOB_AND_PID = SHADOW, "(%d.%d) %s: "  # begins each later line. The pid is in brackets
    NODE_COUNT = SHADOW, "#1 - Shadow started; %d machines gotten"
    TELLS_STARTD = SHADOW, "Sending %s to startd"
    STARTER_NOT_FOUND = SHADOW, "locateStarter(): "
    RECONNECT_FAILED = SHADOW, "Reconnect FAILED"

    NEW_STATE = STARTD, "Changing state: %s -> %s"
    NEW_STATE_AND_ACTIVITY = STARTD, "Changing state and activity: %s/%s -> %s/%s"

    PID = STARTER, "(pid:%d) "  # begins each line
    STARTING = STARTER, "About to exec "
    EXITED = STARTER, "Process exited, pid=%d, status=%d"
    SIGNALLED = STARTER, "Process exited, pid=%d, signal=%d"
    START_FAILED = STARTER, "Failed to start job, exiting"
    HOLDING = STARTER, "Hold all jobs"
    KILL_FAILED = STARTER, "Failed to send graceful kill signal"

    REGISTERED = ("condor_shared_port", "SharedPortLog"), "registered with CCB server %s as ccbid %s"
    SERVER_ANSWERED = ("condor_ping", ""), "server responded with:"
    DENIED = ("condor_ping", ""), 'Received "%s" from server for user %s using '
    NOT_YET = ("condor_ssh_to_job", ""), "Use -auto-retry"

    def __init__(self, source: tuple[str, str], text: str) -> None:
        (self.program, self.log), self.text = source, text

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """With a group for each field."""
        pattern = re.sub("%[lz]*[du]", r"(-?\\d+)", re.escape(self.text))
        return re.compile(re.sub("%s$", "(.*)", pattern).replace("%s", "(.*?)"))

    def search(self, text: str) -> re.Match[str] | None:
        return self.pattern.search(text)


def missing(runtime: Path) -> list[Phrase]:
    """The phrases that are neither in their program nor in the library that all of HTCondor's programs share."""
    library = next(runtime.glob("lib/libcondor_utils*")).read_bytes()
    programs = {name: (runtime / "libexec" / name).read_bytes() for name in {each.program for each in Phrase}}
    return [each for each in Phrase if each.text.encode() not in programs[each.program] + library]


if __name__ == "__main__":
    if lost := "; ".join(f"{each.program}: {each.text!r}" for each in missing(Path(sys.argv[1]))):
        sys.exit(f"condorbox: this HTCondor no longer logs what recovery relies on ({lost}). Use the tested version")
