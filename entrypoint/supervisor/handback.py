"""The end of a worker's stop: see that no job runs on, and say so, however little time the startd gets."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from entrypoint.condor import gone, tools
from entrypoint.guard import jobs


@contextmanager
def of_jobs(execute: Path) -> Iterator[None]:
    """Within this, the startd hands back what it can. The submit nodes then take back the rest, on our word."""
    running, own_uids, startd = jobs.current(execute), jobs.slot_uids(), tools.local_address("startd")
    had_jobs = bool(jobs.starters(execute))
    for family in jobs.processes(running, own_uids).values():
        jobs.send(family, signal.SIGSTOP)  # which leaves the CPUs to the daemons
    # These would be taken for finished, without their output: one node of a parallel job, and a job whose starter is
    # in our hook. With its starter gone, a job runs again.
    left = jobs.processes(running, own_uids)
    jobs.kill_starters({job.starter for job in running if job.is_parallel or not left[job]})
    yield
    if had_jobs and startd:
        running = jobs.current(execute)
        jobs.kill_starters(jobs.starters(execute))
        jobs.kill(running, own_uids)
        gone.announce([gone.of_startd(startd)], timeout=2)
