"""Keep room for the next parallel job, and defer the others. config.d/55-parallel.conf says what that does.

A parallel job never finds all its slots free at once unless batch jobs are kept off them. One that cannot fit the pool
would claim slots over and over. And the dedicated scheduler knows nothing of users' turns or caps.
"""

import time
from collections.abc import Collection, Sequence

from condorbox.rules.limits import Limits
from condorbox.rules.messages import say
from entrypoint.condor import caps, tools
from entrypoint.parallel.claims import release_unused
from entrypoint.scheduling.turns.line import Job, Turn
from entrypoint.scheduling.turns.room import Room, Workers, is_within

# If a job has not started PATIENCE_SECONDS after its slots came free, it is skipped for PASSED_OVER_SECONDS. If its
# slots are still busy after PATIENCE_SECONDS, later parallel jobs wait behind it.
PATIENCE_SECONDS, PASSED_OVER_SECONDS = 60, 600


def _gives_way(job: Job, room: Room, turns: Sequence[Turn], workers: Workers) -> bool:
    """Whether a user who has had less waits for slots that this job would take."""
    users = [turn.job.user for turn in turns]
    ahead = (turn for turn in turns[: users.index(job.user) if job.user in users else 0] if turn.may_start)
    return any(
        turn.job.is_parallel
        or any(
            is_within(its, room) or _is_due(its, room, turn, workers)
            for its in workers.rooms_for_one(turn.job.parts[0])
        )
        for turn in ahead
    )


def _is_due(its: Room, room: Room, turn: Turn, workers: Workers) -> bool:
    """A larger job on the same worker, which only jobs that came after it keep from starting."""
    return bool(its.keys() & room.keys()) and workers.has_free(its, turn.since)


def _defer(jobs: Sequence[Job], allowed: Collection[tuple[int, ...]]) -> None:
    for value in (True, False):
        others = (job for job in jobs if job.parts[0].get("Deferred", False) != value)
        if changed := [str(job.id[0]) for job in others if (job.id not in allowed) == value]:
            tools.run("condor_qedit", *changed, "Deferred", str(value))
            if value:
                release_unused()


class ParallelJobs:
    def __init__(self) -> None:
        self.room: Room = {}
        self.passed_over: dict[tuple[int, ...], float] = {}
        self.allowed: list[tuple[int, ...]] = []
        self.state, self.since = (self.allowed[:1], False), 0.0

    def look(self, jobs: Sequence[Job], turns: Sequence[Turn], workers: Workers, limits: Limits) -> Room:
        """Return the room to keep."""
        now, rooms, capped = time.monotonic(), {}, set()
        for job in jobs:
            room = workers.room_for_nodes(job.parts, self.room)
            is_over = job.user in capped or caps.exceeded(job.parts, workers.busy, limits)
            if room and not is_over and not _gives_way(job, room, turns, workers):
                rooms[job.id] = room
                capped |= {job.user} if limits.of(job.user).caps else set()  # one at a time, or two could pass the cap
        line = [job for job in rooms if self.passed_over.get(job, 0) < now]
        self.room = rooms[line[0]] if line else {}
        if (state := (line[:1], has_room := workers.has_free(self.room))) != self.state:
            self.state, self.since = state, now
        is_overdue = now > self.since + PATIENCE_SECONDS
        if line and has_room and is_overdue:
            say(f"parallel job {line[0][0]}.0 has room and does not start, so other jobs may use its slots for now")
            self.passed_over[line[0]] = now + PASSED_OVER_SECONDS
        self.allowed = [job for job in rooms if not (is_overdue and not has_room and job in line[1:])]
        return self.room

    def defer_the_rest(self, jobs: Sequence[Job]) -> None:
        _defer(jobs, self.allowed)
