"""Notice a job that has the room which was kept for it, and still does not start, as when it waits for a licence."""

import time

from condorbox.rules.messages import say

SKIPPED_SECONDS = 600
Id = tuple[int, ...]


class Stalls:
    def __init__(self, patience: float) -> None:
        self.patience, self.skipped_until = patience, dict[Id, float]()
        self.state: tuple[Id | None, bool] = None, False
        self.since = 0.0

    def skips(self, job: Id) -> bool:
        return time.monotonic() < self.skipped_until.get(job, 0)

    def note(self, job: Id | None, *, has_room: bool) -> bool:
        """Take note of the job that room is kept for. Return whether nothing has changed for too long."""
        if (job, has_room) != self.state:
            self.state, self.since = (job, has_room), time.monotonic()
        is_overdue = time.monotonic() > self.since + self.patience
        if job and has_room and is_overdue:
            say(f"job {job[0]}.{job[1]} has room and does not start, so other jobs may use its slots for now")
            self.skipped_until[job] = time.monotonic() + SKIPPED_SECONDS
        return is_overdue
