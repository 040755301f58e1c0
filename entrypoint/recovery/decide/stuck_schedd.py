"""Restart a schedd that is stuck on a lost worker, but only while no job would be the worse for it.

Batch jobs and DAGs carry on through a restart. Parallel jobs and local ones would start over.
"""

from collections.abc import Iterator

from entrypoint.recovery.decide import workaround_lost_slots
from entrypoint.recovery.state import Action, RestartSchedd, Sign, View

RELEASE_SECONDS = 30  # by then a release would have ended the stalls


def keeps_stalling(view: View) -> bool:
    """It stalls on a claim that we cannot release for want of its secret: see workaround_lost_claims.py."""
    return bool(view.heard(Sign.STALLED) and view.heard(Sign.STALLED, float("inf"), not_within=RELEASE_SECONDS))


def decide(view: View) -> Iterator[Action]:
    is_stuck = keeps_stalling(view) or workaround_lost_slots.is_stuck(view)
    if is_stuck and view.queue is not None and not view.recent(RestartSchedd, RELEASE_SECONDS):
        running = (job for job in view.queue if job.is_running)
        if not any(job.universe == 12 or (job.universe == 11 and job.id in view.shadows) for job in running):
            yield RestartSchedd()
