"""Our end of libexec/job-hook, which each starter runs before its job and after it, and which waits for our word."""

import os
import re
import select
import signal
from contextlib import suppress
from dataclasses import dataclass

from entrypoint.guard import procfs
from entrypoint.guard.jobs import HOOK
from entrypoint.system import paths


@dataclass(frozen=True)
class Call:
    pid: int
    starter: int
    is_starting: bool

    def status(self) -> int:
        """How the job has ended, as a shell would put it. Only the starter's log says."""
        ends = re.findall(rb"\(pid:%d\) Process exited, pid=\d+, (signal=)?\D*(\d+)" % self.starter, _log("StarterLog"))
        return 128 * bool(ends[-1][0]) + int(ends[-1][1]) if ends else 0

    def has_lost_its_startd(self) -> bool:
        """The master then kills the job and its starter, and the starter may see the job die first."""
        starter = procfs.one(self.starter)
        return starter is not None and procfs.name(starter.parent) != "condor_startd"


def is_evicting(slot: str) -> bool:
    """Whether the startd is taking that slot back, as it does to vacate or drain it."""
    states = re.findall(rb"(?m)^\S+ \S+ %s: Changing state.* -> (\w+)" % slot.encode(), _log("StartLog"))
    return states[-1:] == [b"Preempting"]


def has_passed_on_a_hold(starter: int) -> bool:
    return b"(pid:%d) Hold all jobs" % starter in _log("StarterLog").rpartition(b"(pid:%d) About to exec" % starter)[2]


def _log(name: str) -> bytes:
    return b"".join(log.read_bytes() for log in (paths.LOG / f"{name}.old", paths.LOG / name) if log.exists())


def fifo(name: str, mode: int) -> int:
    """Open at both ends, so that it outlasts whoever else uses it."""
    os.mkfifo(paths.RUN / name)
    (paths.RUN / name).chmod(mode)
    return os.open(paths.RUN / name, os.O_RDWR | os.O_NONBLOCK)


class Calls:
    def __init__(self) -> None:
        self.incoming = fifo("hook-calls", 0o622)
        fifo("hook-waits", 0o644)

    def wait(self, seconds: float) -> list[Call]:
        """Any job can write here, but a call counts only for the caller's parent."""
        text = os.read(self.incoming, 65536) if select.select([self.incoming], [], [], seconds)[0] else b""
        lines = re.findall(rb"\b([0-9]{1,8}) (starting|ending)\n", text)
        callers = ((procfs.one(int(pid)), word == b"starting") for pid, word in lines)
        return [Call(each.pid, each.parent, starting) for each, starting in callers if each and each.name == HOOK]


def release(call: Call) -> None:
    with suppress(ProcessLookupError):
        if procfs.name(call.pid) == HOOK:
            os.kill(call.pid, signal.SIGPROF)
