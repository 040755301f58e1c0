"""The end of a worker's stop: see that no job runs on, and say so, however little time the startd gets."""

import signal
from contextlib import suppress
from pathlib import Path

from entrypoint.condor import gone, tools
from entrypoint.guard import jobs


def hand_back(execute: Path, *, is_borrowed: bool) -> None:
    """The startd then hands back what it has time for. The submit nodes take back the rest, on our word.

    On a borrowed machine every process may have been told to stop at once, and the starters be dead already.
    """
    if not (starters := jobs.starters(execute)) and not (is_borrowed and tools.local_address("startd")):
        return
    running, own_uids = jobs.current(execute), jobs.slot_uids()
    for family in jobs.processes(running, own_uids).values():
        jobs.send(family, signal.SIGSTOP)  # for good, which also leaves the CPUs to the daemons
    # Any other might yet start its job, or have it taken for finished without its output: one node of a parallel job,
    # or a job whose starter is in our hook. With its starter gone, a job runs again.
    stopped = jobs.processes(running, own_uids)
    jobs.kill_starters(starters - {job.starter for job in running if stopped[job] and not job.is_parallel})
    with suppress(OSError):  # the volume may be full
        gone.announce([gone.of_startd(tools.local_address("startd") or "")], timeout=3)
