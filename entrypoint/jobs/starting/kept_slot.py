"""Have `run` keep its slot for a second, so that a script's next command need not wait for the negotiator.

The schedd gives a kept slot to a waiting job within a second, and at once only when a job is released. So the job is
queued on hold, and released. If we die in between, the pool releases it.
"""

import time
from contextlib import suppress

from condorbox.jobs.model import Submit
from entrypoint.condor import pool
from entrypoint.jobs.listing.records import AT_SUBMIT
from entrypoint.system import paths

COMMANDS = {"keep_claim_idle": 1, "hold": "true", "periodic_release": f"HoldReasonCode == {AT_SUBMIT}"}
SETTLING_SECONDS = 15  # a schedd that has just started neither uses a kept slot nor gives it back


def is_wanted(asked: Submit) -> bool:
    """Only the smallest slot, since the next job would get it whole. And never while a job waits, whose turn it is."""
    is_large = asked.items or asked.nodes or asked.needs.cpus or asked.needs.memory or asked.needs.gpus
    if not asked.follow or is_large or pool.has_job(f"JobStatus == {pool.IDLE}"):
        return False
    return time.time() > (paths.DAEMONS / "schedd.address").stat().st_mtime + SETTLING_SECONDS


def release(cluster: int) -> None:
    with suppress(pool.Unavailable):
        pool.release([f"{cluster}.0"], {})
