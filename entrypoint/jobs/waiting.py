"""Wait for a job: how often to look, why it has not started, and its progress."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from condorbox.jobs.model import (
    ACTIVE,
    RUNNING,
    SUCCEEDED,
    WAITING,
    Answer,
    Job,
    Note,
)
from entrypoint.condor import pool
from entrypoint.jobs import finding
from entrypoint.jobs.listing import ledger
from entrypoint.jobs.listing.records import Attempt

QUIET_SECONDS = 2  # a job that starts sooner needs no reason for its wait
T = TypeVar("T")


class Pace:
    """Look often at first, and never so often that the looking takes more than a tenth of the time."""

    def __init__(self) -> None:
        self.began = self.next_at = time.monotonic()

    @property
    def age(self) -> float:
        return time.monotonic() - self.began

    def look(self, ask: Callable[[], T], longest: float) -> T | None:
        """None while the queue does not answer, as when its schedd restarts."""
        started, found = time.monotonic(), None
        with suppress(pool.Unavailable):
            found = ask()
        now = time.monotonic()
        self.next_at = now + max(min(10 * (now - started), 10), min(longest, 0.1 + self.age / 20))
        return found


class Reasons:
    """Why a job has not started, each time that changes."""

    def __init__(self) -> None:
        self.pace, self.said = Pace(), ""
        self.pace.next_at += QUIET_SECONDS

    def news(self, whole: Job, task: Attempt) -> Iterator[Note]:
        if task.state == WAITING and not whole.count(RUNNING) and time.monotonic() > self.pace.next_at:
            reason = self.pace.look(lambda: finding.why_it_waits(task), 30)
            self.pace.next_at += QUIET_SECONDS
            if reason and reason != self.said:
                self.said = reason
                yield Note(f"job {whole.id} has not started: {reason}", is_aside=True)


def wait(job: str) -> Iterator[Answer]:
    """Yield the job as it changes, and last what went wrong with it."""
    (whole, tasks), pace, counting, reasons = finding.find(job), Pace(), Pace(), Reasons()
    at_first = tasks

    def recount() -> Job:
        return (None if "." in whole.id else ledger.summary(int(whole.id))) or finding.find(whole.id)[0]

    def look() -> Job:
        """To count the tasks costs far more than to ask whether any is left."""
        is_due = time.monotonic() > counting.next_at + 1 or "." in whole.id
        return whole if not is_due and ledger.is_active(int(whole.id)) else counting.look(recount, 1) or whole

    while whole.count(*ACTIVE):
        yield whole
        yield from reasons.news(whole, tasks[0]) if whole.count() == whole.count(WAITING) else ()
        time.sleep(max(0, pace.next_at - time.monotonic()))
        if not (whole := pace.look(look, 1) or whole).count(*ACTIVE):
            whole, tasks = finding.find(job) if whole.count(SUCCEEDED) < whole.count() else (whole, [])
    finding.refresh_results(at_first)
    yield whole
    yield from finding.failures(tasks)
