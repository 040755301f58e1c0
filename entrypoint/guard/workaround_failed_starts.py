"""A starter that cannot start its job, for want of its program or output file, says why and then never exits.

The job keeps its slot, and is not held, until the startd kills the starter 40 s later. So the guard does that at once.

Fault of: HTCondor 25.14.1
Shown by: tests/pool/test_daily_work.py::test_a_job_that_cannot_start_gives_up_its_slot_at_once
"""

import time

from entrypoint.condor.phrases import Phrase
from entrypoint.guard import hook, jobs
from entrypoint.guard.meter import Meter

SECONDS = 1  # the log is long, so it is not read for a job that may only be slow to start


def end_if_failed(meter: Meter) -> None:
    """Call it for a job that has not ended."""
    if (
        not meter.living
        and time.monotonic() > meter.started_at + SECONDS
        and hook.has_logged(Phrase.START_FAILED.text, meter.job.starter)
    ):
        jobs.kill_starters([meter.job.starter])
