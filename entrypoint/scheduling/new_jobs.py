"""Have a new job matched at once, and not when the next second begins.

The schedd has to count the job and report it to the head, and the negotiator then has to run a cycle. The negotiator
runs one in each second, as soon as anything wakes it, and the head wakes it only late in the second. So until then, a
call from here starts that second's cycle. The call carries no command, so nobody waits for an answer. A call that fails
only leaves the job to the head's own wake-up.
"""

import ctypes
import os
import select
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NoReturn

from condorbox.rules.parsing import Address
from entrypoint.scheduling import pace
from entrypoint.system import files, paths, processes

FILE = paths.RUN / "count_at_once.conf"  # config.d/60-speed.conf reads it
AT_ONCE = "SCHEDD_MIN_INTERVAL = 0\n"
MOST_COUNTS = 8  # in one second. A schedd that counts more often is spinning
LONG_QUEUE = 2000  # jobs. To count more after every submit would keep the schedd from answering
CALM_SECONDS = 30  # with no waiting job, before a schedd that has spun may count at once again

EARLIEST = 0.1  # how far into a second. By then the workers have reported the slots that the last cycle took
REPORT_SECONDS = 0.01  # for the schedd's report to reach the head
IN_MOVED_TO = 0x80
# Asks a shared port for one of its daemons: the command, the daemon, the caller, a deadline, and no more arguments.
REQUEST = (75).to_bytes(8) + b"negotiator\0condorbox\0" + (10).to_bytes(8) + bytes(8)


@dataclass
class Brake:
    """Allows one count a second, if the queue is long or a waiting parallel job has each count ask for another."""

    is_on: bool = False
    second: int = 0
    counts: int = 0  # in that second
    last_waited: int = 0

    def changes(self, second: int, jobs_wait: bool, *, is_long: bool = False) -> bool:
        """Take note of a count, and say whether that has put the brake on or off."""
        self.second, self.counts = second, self.counts + 1 if second == self.second else 1
        self.last_waited = second if jobs_wait or not self.is_on else self.last_waited
        was_on = self.is_on
        self.is_on = second - self.last_waited < CALM_SECONDS if was_on else self.counts > MOST_COUNTS
        self.is_on |= is_long
        return self.is_on != was_on


def _count_at_once(allowed: bool) -> None:
    if allowed:
        files.replace_text(FILE, AT_ONCE)
    else:
        FILE.unlink(missing_ok=True)  # which works on a full volume too
    processes.send(signal.SIGHUP, "condor_schedd")


@contextmanager
def _watch_counts() -> Iterator[list[int]]:
    """Yield a descriptor to read after each count, at which the schedd replaces its ad. Without inotify, yield none."""
    libc = ctypes.CDLL(None)
    descriptor = libc.inotify_init1(os.O_CLOEXEC)
    try:
        if descriptor >= 0 and libc.inotify_add_watch(descriptor, bytes(paths.DAEMONS), IN_MOVED_TO) >= 0:
            files.replace_text(FILE, AT_ONCE)  # with no signal, which would kill a schedd that is only starting
            yield [descriptor]
        else:
            yield []
    finally:
        if descriptor >= 0:
            os.close(descriptor)
        if FILE.exists():
            _count_at_once(False)


def _call_negotiator(head: Address) -> None:
    with suppress(OSError), socket.create_connection((head.host, head.port), timeout=0.5) as connection:
        connection.sendall(b"\1" + len(REQUEST).to_bytes(4) + REQUEST)


def until_call(now: float, last_call: float) -> float:
    """In seconds. A second call in one second would find its cycle over."""
    second = int(now) + (int(now) == int(last_call))
    return max(REPORT_SECONDS, second + EARLIEST - now)


def announce(head: Address) -> NoReturn:
    """Call the negotiator once in each second in which a job waits."""
    brake, jobs_wait, last_call = Brake(), False, 0.0
    with _watch_counts() as counts:
        while True:
            timeout = until_call(time.time(), last_call) if jobs_wait or not counts else None
            has_counted = select.select(counts, [], [], timeout)[0] and os.read(counts[0], 4096)
            jobs_wait = bool(pace.counted("TotalIdleJobs"))
            if not has_counted:
                last_call = time.time()
                if jobs_wait:
                    _call_negotiator(head)
            elif brake.changes(int(time.time()), jobs_wait, is_long=(pace.counted("TotalJobAds") or 0) > LONG_QUEUE):
                _count_at_once(not brake.is_on)
