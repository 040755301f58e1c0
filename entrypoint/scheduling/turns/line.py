"""Who waits for what, in the order of their turns."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from condorbox.rules.limits import Limits
from entrypoint.condor import caps, pool
from entrypoint.condor.pool import Ad
from entrypoint.parallel.claims import WAITING
from entrypoint.scheduling.turns.room import Workers

MOST_JOBS = 200  # parallel jobs in all, and kinds of batch job for each user
FAILURES, BACK_OFF_SECONDS = 2, 30
ATTRIBUTES = ("JobStatus", "JobUniverse", "Owner", "JobPrio", "Requirements", *(f"Request{r}" for r in pool.RESOURCES))


@dataclass(frozen=True)
class Job:
    """A parallel job, or the first of a user's batch jobs with the same requirements."""

    id: tuple[int, ...]
    parts: Sequence[Ad]

    @property
    def user(self) -> str:
        return pool.text(self.parts[0], "Owner")

    @property
    def is_parallel(self) -> bool:
        return bool(self.parts[0]["JobUniverse"] == pool.PARALLEL)


@dataclass(frozen=True)
class Turn:
    job: Job  # the user's first that could run on an empty pool
    since: float  # it has been that
    may_start: bool  # some job of theirs, as far as their cap goes


def waiting(workers: Workers) -> list[Job]:
    """In the order in which the schedd takes them."""
    asked = {*ATTRIBUTES, *(name for slot in workers.empty for name in pool.asked_of_jobs(slot))}
    kinds = pool.kinds(None, f"JobStatus == {pool.IDLE} && JobUniverse == {pool.VANILLA}", asked)
    jobs = [Job(tuple(map(int, kind["JobIds"].split()[0].split("."))), [kind]) for kind in kinds]
    parts = defaultdict(list)
    for ad in pool.jobs(None, WAITING, MOST_JOBS):
        parts[ad["ClusterId"]].append(ad)
    jobs += [Job((cluster, 0), ads) for cluster, ads in parts.items()]
    return sorted(jobs, key=lambda job: (-pool.number(job.parts[0], "JobPrio"), job.id))


def failing_users() -> set[str]:
    """Those whose jobs are being held as they start. Such jobs use little, so their turn would never end."""
    held = f"JobStatus == {pool.HELD} && HoldReasonCode != 1 && NumShadowStarts > 0 && RemoteWallClockTime < 10"
    counts = Counter(
        ad["Owner"]
        for ad in pool.jobs(None, f"{held} && time() < EnteredCurrentStatus + {BACK_OFF_SECONDS}", MOST_JOBS)
    )
    return {user for user, count in counts.items() if count >= FAILURES}


def _could_run(jobs: Sequence[Job], workers: Workers, limits: Limits) -> Iterator[Job]:
    for job in jobs[:MOST_JOBS]:
        fits = workers.room_for_nodes(job.parts, ()) if job.is_parallel else any(workers.rooms_for_one(job.parts[0]))
        if fits and not caps.exceeded(job.parts, (), limits):
            yield job


def turns(
    jobs: Sequence[Job], workers: Workers, limits: Limits, priorities: Mapping[str, float], before: Sequence[Turn]
) -> list[Turn]:
    """One for each user. Among those who have had the same, the longest wait comes first."""
    by_user, since, found = defaultdict(list), {turn.job.id: turn.since for turn in before}, []
    for job in jobs:
        by_user[job.user].append(job)
    for theirs in by_user.values():
        if first := next(could := _could_run(theirs, workers, limits), None):
            allowed = (not caps.exceeded(job.parts, workers.busy, limits) for some in ([first], could) for job in some)
            found.append(Turn(first, since.get(first.id, time.time()), any(allowed)))
    return sorted(found, key=lambda turn: (priorities.get(turn.job.user, 0), turn.since))
