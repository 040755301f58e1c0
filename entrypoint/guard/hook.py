"""Our end of libexec/job-hook, which each starter runs before and after its job. It waits until we let it go."""

import os
import re
import select
import signal
from contextlib import suppress
from dataclasses import dataclass

from entrypoint.condor.phrases import Phrase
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
        for line in reversed(_log(Phrase.EXITED.log, Phrase.PID.text % self.starter)):
            if ending := Phrase.EXITED.pattern.match(line) or Phrase.SIGNALLED.pattern.match(line):
                return int(ending[2]) + 128 * (ending.re == Phrase.SIGNALLED.pattern)
        return 0

    def has_lost_its_startd(self) -> bool:
        """The master then kills the job and its starter, and the starter may see the job die first."""
        starter = procfs.one(self.starter)
        return starter is not None and procfs.name(starter.parent) != "condor_startd"


def is_evicting(slot: str) -> bool:
    """Whether the startd is taking that slot back, as it does to vacate or drain it."""
    lines = _log(Phrase.NEW_STATE.log, f"{slot}: ")
    changes = (Phrase.NEW_STATE.search(line) or Phrase.NEW_STATE_AND_ACTIVITY.search(line) for line in lines)
    return "-> Preempting" in "".join([change[0] for change in changes if change][-1:])


def has_logged(text: str, starter: int) -> bool:
    """Since it last ran a program. An earlier starter may have had the same pid."""
    lines = _log(Phrase.STARTING.log, Phrase.PID.text % starter)
    return [line for line in lines if line.startswith((Phrase.STARTING.text, text))][-1:] == [text]


def has_passed_on_a_hold(starter: int) -> bool:
    return has_logged(Phrase.HOLDING.text, starter)


def _log(name: str, prefix: str) -> list[str]:
    """The messages of that log that begin with this prefix, less the prefix."""
    text = b"".join(log.read_bytes() for log in (paths.LOG / f"{name}.old", paths.LOG / name) if log.exists())
    return re.findall(rf"(?m)^\S+ \S+ {re.escape(prefix)}(.*)", os.fsdecode(text))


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
