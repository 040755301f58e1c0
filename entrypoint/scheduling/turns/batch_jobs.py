"""Keep a stream of small jobs from starving a large one."""

import time
from collections.abc import Iterator, Sequence

from condorbox.rules.limits import Limits
from entrypoint.condor import caps, pool
from entrypoint.scheduling.turns import room
from entrypoint.scheduling.turns.line import Turn
from entrypoint.scheduling.turns.room import Room, Workers
from entrypoint.scheduling.turns.stalls import Stalls

PATIENCE_SECONDS = 10  # by then most small jobs have had their turn


def _is_overdue(turn: Turn) -> bool:
    return time.time() > turn.since + PATIENCE_SECONDS


class BatchJobs:
    def __init__(self) -> None:
        self.room: Room = {}
        self.stalls = Stalls(patience=15)

    def reserve(self, turns: Sequence[Turn], workers: Workers, limits: Limits) -> str:
        """The rule that keeps room free for the first job which later ones keep from starting.

        None is kept while the job waits for earlier ones, or a job that runs for days would leave its worker idle.
        """
        taken = workers.taken()
        for position, turn in enumerate(turns):
            job = turn.job
            is_due = not job.is_parallel and _is_overdue(turn) and not self.stalls.skips(job.id)
            if not is_due or caps.exceeded(job.parts, workers.busy, limits):
                continue
            if rooms := [each for each in workers.rooms_for_one(job.parts[0]) if workers.has_free(each, turn.since)]:
                self.room = min(rooms, key=lambda each: (each.keys() != self.room.keys(), [taken[at] for at in each]))
                self.stalls.note(job.id, has_room=workers.has_free(self.room))
                ahead = ", ".join(sorted(pool.quoted(each.job.user) for each in turns[:position]))
                ways = f"member(JOB.Owner, {{{ahead}}})", room.meant_for(job.user, self.room), room.spared(self.room)
                return f"({' || '.join(ways)})"
        self.stalls.note(None, has_room=False)
        return ""


def within_caps(turns: Sequence[Turn], limits: Limits) -> Iterator[str]:
    """Rules that keep a user's smaller jobs from filling their cap, while a larger one of theirs waits for it."""
    for job in (turn.job for turn in sorted(turns, key=lambda turn: turn.job.user) if _is_overdue(turn)):
        if limits.of(job.user).cpus and (cpus := caps.asked(job.parts, "Cpus")) > 1:
            yield f"(JOB.Owner != {pool.quoted(job.user)} || JOB.RequestCpus >= {cpus})"
