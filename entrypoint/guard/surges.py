"""Keep up with a job that takes memory faster than jobs can be measured.

The guard has to act before the kernel does. The kernel kills the largest process, whoever is to blame, and with
memory.oom.group, which the kubelet sets, it kills the whole container.
"""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from entrypoint.guard import jobs
from entrypoint.guard.gauges import FASTEST_MEMORY, Gauges, Reading
from entrypoint.guard.procfs import Process
from entrypoint.system.limits import MIB

SURVEY_SECONDS = 0.25  # memory that would run short sooner leaves no time to measure the jobs
SHORTEST_PAUSE, STALL_SECONDS, LONGEST_WATCH = 0.001, 0.02, 0.5


def is_surging(before: Reading, now: Reading) -> bool:
    growth = now.memory_held - before.memory_held
    return growth > MIB and growth * SURVEY_SECONDS > (now.memory.free - now.memory.margin) * (now.at - before.at)


def _runs_short(gauges: Gauges) -> bool:
    """Do nothing but watch the memory, until it is short or has stopped growing."""
    highest, grew_at = 0, time.monotonic()
    deadline = grew_at + LONGEST_WATCH
    while True:
        held, gauge = gauges.memory()
        if held > highest:
            highest, grew_at = held, time.monotonic()
        if gauge.is_short or time.monotonic() > min(deadline, grew_at + STALL_SECONDS):
            return gauge.is_short
        time.sleep(min(STALL_SECONDS, max(SHORTEST_PAUSE, (gauge.free - gauge.margin) / FASTEST_MEMORY)))


@contextmanager
def reading(gauges: Gauges, before: Reading, processes: Callable[[], list[Process]]) -> Iterator[tuple[Reading, bool]]:
    """The next reading, and whether a surge has made the worker short. If so, jobs stand still meanwhile."""
    now, paused = gauges.read(), list[Process]()
    if is_surging(before, now) and (running := [each for each in processes() if not each.is_stopped]):
        if _runs_short(gauges):
            jobs.send(paused := running, signal.SIGSTOP)
        now = gauges.read()
    try:
        yield now, bool(paused)
    finally:
        # Parents stop first and go on last, so that no shell sees its child stopped.
        jobs.send(reversed(paused), signal.SIGCONT)
