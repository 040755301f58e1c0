"""Keep room for the next parallel job, and defer the others. config.d/55-parallel.conf says what that does.

A parallel job never finds all its slots free at once unless batch jobs are kept off them. One that cannot fit the pool
would claim slots over and over. And the dedicated scheduler knows nothing of users' turns or caps.
"""

import time
from collections.abc import Sequence

from condorbox.rules.limits import Limits
from entrypoint.condor import caps, pool, tools
from entrypoint.parallel.claims import release_unused
from entrypoint.scheduling.turns.line import Job, Turn
from entrypoint.scheduling.turns.room import Room, Workers, is_within, spared
from entrypoint.scheduling.turns.stalls import Id, Stalls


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


def _may_still_run(job: Job) -> bool:
    """Its last run may not have ended yet: see config.d/56-workaround-parallel-reconnect.conf."""
    return any(pool.number(part, "NotBefore") > time.time() for part in job.parts)


class ParallelJobs:
    def __init__(self) -> None:
        self.room: Room = {}
        self.stalls, self.allowed = Stalls(patience=60), list[Id]()

    def reserve(self, jobs: Sequence[Job], turns: Sequence[Turn], workers: Workers, limits: Limits) -> str:
        """The rule that keeps room free for the next. If that stays busy for long, later parallel jobs wait too."""
        rooms, capped = {}, set()
        for job in jobs:
            room = workers.room_for_nodes(job.parts, self.room)
            is_over = job.user in capped or caps.exceeded(job.parts, workers.busy, limits)
            if room and not is_over and not _gives_way(job, room, turns, workers):
                rooms[job.id] = room
                capped |= {job.user} if limits.of(job.user).caps else set()  # one at a time, or two could pass the cap
        line = [job for job in rooms if not self.stalls.skips(job)]
        self.room = rooms[line[0]] if line else {}
        early = {job.id for job in jobs if _may_still_run(job)}
        has_room = workers.has_free(self.room) and early.isdisjoint(line[:1])
        is_overdue = self.stalls.note(next(iter(line), None), has_room=has_room)
        behind = line[1:] if is_overdue and not has_room else []
        self.allowed = [job for job in rooms if job not in early and job not in behind]
        return spared(self.room)

    def defer_the_rest(self, jobs: Sequence[Job]) -> None:
        for value in (True, False):
            others = (job for job in jobs if job.parts[0].get("Deferred", False) != value)
            if changed := [str(job.id[0]) for job in others if (job.id not in self.allowed) == value]:
                tools.run("condor_qedit", *changed, "Deferred", str(value))
                if value:
                    release_unused()
