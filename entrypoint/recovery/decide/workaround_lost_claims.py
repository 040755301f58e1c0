"""The schedd never forgets a parallel job's claim on a worker that is gone.

It tries again and again to give the claim back, and answers nobody for 10 s each time. So we tell it, in the
startd's place, that the claim is over. That takes the claim's secret, which is in the queue once a job has used it.
For any other claim only a restart helps, and stuck_schedd.py makes it.

Fault of: HTCondor 25.14.1
Shown by: tests/parallel/test_parallel.py::test_the_queue_answers_when_a_worker_with_a_parallel_claim_is_killed
"""

from collections.abc import Iterator

from entrypoint.condor import addresses
from entrypoint.recovery.state import Action, Release, Sign, View

WATCH_SECONDS = 60  # longer than a job takes to leave its workers, and its claims to be given back unused


def _left_behind(view: View) -> dict[str, str]:
    """The claims of parallel jobs that have just ended, each with its last job."""
    released = {claim for each in view.recent(Release, WATCH_SECONDS) for claim in each.claims}
    return {each.subject: each.job for each in view.heard(Sign.ENDING, WATCH_SECONDS) if each.subject not in released}


def to_probe(view: View) -> set[str]:
    return set(map(addresses.of_claim, _left_behind(view)))


def decide(view: View) -> Iterator[Action]:
    """A worker behind a broker cannot be probed, so only the schedd's own stall tells of it."""
    dead = {*(view.closed & view.closed_before), *(each.subject for each in view.heard(Sign.STALLED, WATCH_SECONDS))}
    users = {claim.id: claim.job for job in view.queue or () if job.is_running for claim in job.claims}
    # Another job that has taken a claim over may yet reconnect. If it does not, its own end brings the claim here.
    unused = (claim for claim, job in _left_behind(view).items() if users.get(claim, job) == job)
    if lost := {claim for claim in unused if addresses.of_claim(claim) in dead}:
        yield Release(lost)
