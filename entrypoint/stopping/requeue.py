"""The end of a worker's stop: end every job and tell the head, however little time the startd gets."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from entrypoint.condor import addresses, gone, tools
from entrypoint.guard import jobs

STARTD_SECONDS = 1
ANNOUNCE_SECONDS = 1  # the least that the head gets, even past the deadline


@contextmanager
def running_jobs(execute: Path, deadline: float, *, is_borrowed: bool) -> Iterator[None]:
    """The caller stops the startd inside this block. Jobs that it has no time to requeue, the submit node requeues.

    On a borrowed machine every process may have been told to stop at once, and the starters be dead already.
    """
    startd = tools.local_address("startd")
    if not (starters := jobs.starters(execute)) and not (is_borrowed and startd):
        yield
        return
    running, own_uids = jobs.current(execute), jobs.slot_uids()
    for family in jobs.processes(running, own_uids).values():
        jobs.send(family, signal.SIGSTOP)  # for good, which also leaves the CPUs to the daemons
    # Only the starters of stopped batch jobs may stay. Any other could still start its job, or report it finished
    # without its output. A job whose starter is killed runs again.
    stopped = jobs.processes(running, own_uids)
    jobs.kill_starters(starters - {job.starter for job in running if stopped[job] and not job.is_parallel})
    yield
    # A stopped process keeps its locks, so none may be left when its job runs again.
    kill_at = time.monotonic() + STARTD_SECONDS
    while left := [job for job, family in jobs.processes(running, own_uids).items() if family]:
        if time.monotonic() > kill_at:
            break
        time.sleep(0.05)
    jobs.kill_starters(job.starter for job in left)
    jobs.kill(left, own_uids)
    with suppress(OSError):  # the volume may be full
        gone.announce([addresses.identity(startd or "")], timeout=max(ANNOUNCE_SECONDS, deadline - time.monotonic()))
