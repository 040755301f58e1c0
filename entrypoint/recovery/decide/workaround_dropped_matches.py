"""A job whose match is dropped before it starts is not offered to the negotiator again, for up to 20 minutes.

It stays marked as matched until the schedd next sorts its queue. Touching any job's priority has it do that.

Fault of: HTCondor 25.14.1
Shown by: tests/soak/test_soak.py::test_no_honest_job_is_harmed
"""

from collections.abc import Iterator

from entrypoint.recovery.state import Action, OfferAgain, Sign, View

SECONDS = 5  # for the job to be matched again without our help
MOST_JOBS = 1000


def due(view: View) -> set[str]:
    """The jobs whose time ran out since the previous cycle."""
    return {each.job for each in view.heard(Sign.DROPPED, SECONDS + view.since_last, SECONDS)[-MOST_JOBS:]}


def decide(view: View) -> Iterator[Action]:
    dropped = due(view)
    yield from [OfferAgain(job.id) for job in view.queue or () if job.status == 1 and job.id in dropped][:1]
