"""Run a job again as soon as its worker is known to be gone, and not when its lease ends.

We know if the worker or the head has announced it, if another worker has started under its name, or if its pod is
gone. The job's shadow cannot know, and would go on calling. When we kill the shadow, the schedd requeues the job.
"""

from collections.abc import Iterator

from entrypoint.condor import addresses, gone
from entrypoint.recovery.state import Action, Claim, Release, Requeue, Sign, View

SILENT_SECONDS = 60  # a shadow that cannot reach its worker logs that more often than this


def _in_use(view: View) -> list[Claim]:
    return [claim for job in view.queue or () if job.is_running for claim in job.claims if claim.job in view.shadows]


def silent(view: View) -> list[Claim]:
    shadows = {(each.job, int(each.subject)) for each in view.heard(Sign.SILENT, SILENT_SECONDS)}
    return [claim for claim in _in_use(view) if (claim.job, view.shadows[claim.job]) in shadows]


def _on_pods(view: View) -> list[Claim]:
    """The head sees a pod go too, but not if the head is being replaced at the same time, as in an upgrade."""
    ours = (claim for claim in silent(view) if gone.of_host(claim.slot).startswith(f"@{view.worker_prefix}"))
    # The Service lists this pod too, so an empty list is no answer.
    return [claim for claim in ours if view.pods and not addresses.is_brokered(claim.address)]


def to_probe(view: View) -> set[str]:
    """A pod that was deleted by force may still be running."""
    return {claim.address for claim in _on_pods(view) if addresses.ip(claim.address) not in view.pods}


def stranded(view: View) -> set[Claim]:
    deleted = to_probe(view) & set(view.closed)
    return {
        *(claim for claim in _in_use(view) if claim.outlived(view.pool.gone)),
        # A new worker of the same name proves nothing while the job's own worker still answers.
        *(claim for claim in silent(view) if claim.outlived(view.pool.startds)),
        # A new pod may have been given the old one's IP address.
        *(claim for claim in _on_pods(view) if claim.address in deleted or claim.outlived(view.pool.masters)),
    }


def decide(view: View) -> Iterator[Action]:
    if claims := stranded(view):
        yield Release({claim.id for claim in claims})  # first, or the job would be sent there again
        yield from (Requeue(job, view.shadows[job]) for job in sorted({claim.job for claim in claims}))
