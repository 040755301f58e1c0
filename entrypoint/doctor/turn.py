"""What a job that fits a worker is waiting behind. The words have no counts, so they change seldom."""

from collections.abc import Iterable, Sequence

from entrypoint.condor import caps, pool
from entrypoint.condor.pool import Ad
from entrypoint.doctor.workers import Worker
from entrypoint.settings import user_limits

WAITS = "fits a worker, and waits its turn"


def _names(users: Iterable[str]) -> str:
    *others, last = sorted(users)
    return f"{', '.join(others)} and {last}" if others else last


class Turns:
    def __init__(self, schedd: Ad, workers: Sequence[Worker]) -> None:
        self.workers, self.limits, self.priorities = workers, user_limits.current(), pool.priorities()
        self.busy = pool.busy(pool.slots('State == "Claimed"'))
        kinds = pool.kinds(schedd, pool.WAITING, ["JobStatus", "JobUniverse", "Owner"])
        self.waiting = {kind["Owner"] for kind in kinds}

    def behind(self, job: Ad) -> str:
        user = job["Owner"]
        if cap := caps.exceeded([job], self.busy, self.limits):
            return f"{WAITS} behind {user}'s own jobs, since {user} may use {cap} at once"
        fitting = [worker.slot for worker in self.workers if pool.fits(job, worker.slot)]
        places = {pool.text(slot, "SharedMachine") or slot["Machine"] for slot in fitting}
        there = (slot for slot in self.busy if {pool.text(slot, "SharedMachine"), slot["Machine"]} & places)
        running = set(map(pool.user_of, there))
        ahead = [each for each in self.waiting if self.priorities.get(each, 0) < self.priorities.get(user, 0)]
        parts = [f"the running jobs of {_names(running)}"] if running else []
        if ahead:
            have = "has" if len(ahead) == 1 else "have"
            parts += [f"the waiting jobs of {_names(ahead)}, who {have} used less of the pool lately"]
        return f"{WAITS} behind {' and '.join(parts)}" if parts else WAITS


def over_the_cap(job: Ad) -> str | None:
    """Why it could not start even if its owner had no other job."""
    if cap := caps.exceeded([job], (), user_limits.current()):
        return (
            f"asks for more than the {cap} that {job['Owner']} may use at once. Ask for less, or have the limit raised"
        )
    return None
