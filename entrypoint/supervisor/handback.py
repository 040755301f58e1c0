"""The end of a worker's stop: see that no job runs on, and say so, however little time the startd gets."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from entrypoint.condor import gone, tools
from entrypoint.guard import jobs

STARTD_SECONDS, WORD_SECONDS = 1, 3  # together, the master's LAST_WAIT


@contextmanager
def hand_back(execute: Path, *, is_borrowed: bool) -> Iterator[None]:
    """Tell the startd to stop in here. It hands back what it has time for, and our word hands back the rest.

    On a borrowed machine every process may have been told to stop at once, and the starters be dead already.
    """
    startd = tools.local_address("startd")
    if not (starters := jobs.starters(execute)) and not (is_borrowed and startd):
        yield
        return
    running, own_uids = jobs.current(execute), jobs.slot_uids()
    for family in jobs.processes(running, own_uids).values():
        jobs.send(family, signal.SIGSTOP)  # for good, which also leaves the CPUs to the daemons
    # Any other might yet start its job, or have it taken for finished without its output: one node of a parallel job,
    # or a job whose starter is in our hook. With its starter gone, a job runs again.
    stopped = jobs.processes(running, own_uids)
    jobs.kill_starters(starters - {job.starter for job in running if stopped[job] and not job.is_parallel})
    yield
    # A stopped process keeps its locks, so none may be left when its job runs again.
    deadline = time.monotonic() + STARTD_SECONDS
    while left := [job for job, family in jobs.processes(running, own_uids).items() if family]:
        if time.monotonic() > deadline:
            break
        time.sleep(0.05)
    jobs.kill_starters(job.starter for job in left)
    jobs.kill(left, own_uids)
    with suppress(OSError):  # the volume may be full
        gone.announce([gone.of_startd(startd or "")], timeout=WORD_SECONDS)
