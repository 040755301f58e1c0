"""Hold a job that keeps taking its worker down, and not the jobs that went down with it.

A crash is a worker that went unannounced and then started again. A worker that stays away may have lost its machine.
After two crashes, a job shares no worker with another such job (config.d/52-guard.conf), so the next shows the cause.
"""

from collections.abc import Iterator

from entrypoint.recovery.decide import lost_workers
from entrypoint.recovery.state import Action, CountCrash, Sign, View

LISTING_SECONDS = 15  # for the head to list a worker that has started again
SUSPECTED, HELD = 2, 4  # after this many crashes
REASON = (
    f"The job keeps taking its worker down: {HELD} went down while it ran, the last {HELD - SUSPECTED} with no other "
    "such job on them. It may need more memory or disk than it requests. Fix that, then condor_release"
)
ALONE = 'strcat(OwnLimits, "suspect.on_", replaceall("[^0-9A-Za-z]", TARGET.Machine, "_"), ",", PoolLimits ?: "")'


def suspects(view: View) -> set[str]:
    return {each.job for each in view.heard(Sign.GAVE_UP, LISTING_SECONDS)}


def decide(view: View) -> Iterator[Action]:
    stranded, gave_up = lost_workers.stranded(view), suspects(view)
    counted = {each.claim for each in view.recent(CountCrash, float("inf"))}
    # A parallel job has too many workers for one crash to say anything.
    for job in (job for job in view.queue or () if job.universe != 11):
        for claim in stranded.intersection(job.claims) or (job.last_claims if job.id in gave_up else ()):
            if claim.outlived(view.pool.startds) and not claim.outlived(view.pool.gone) and claim not in counted:
                if (lost := job.workers_lost + 1) >= HELD:
                    yield CountCrash(claim, SUSPECTED, hold=True)  # so that it has two more tries when it is released
                else:
                    yield CountCrash(claim, lost, job.own_limits if lost == SUSPECTED else None)
