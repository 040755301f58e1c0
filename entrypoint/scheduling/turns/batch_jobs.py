"""Keep a stream of small jobs from starving a large one."""

import time
from collections.abc import Iterator, Sequence

from condorbox.rules.limits import Limits
from entrypoint.condor import caps, pool
from entrypoint.scheduling.turns import room
from entrypoint.scheduling.turns.line import Turn
from entrypoint.scheduling.turns.room import Room, Workers

PATIENCE_SECONDS = 10  # by then most small jobs have had their turn


def _is_overdue(turn: Turn) -> bool:
    return time.time() > turn.since + PATIENCE_SECONDS


def reservation(turns: Sequence[Turn], workers: Workers, limits: Limits, before: Room) -> tuple[Room, str]:
    """The room for the first job that later ones keep from starting, and the rule that keeps it free.

    Nothing is kept while the job still waits for earlier ones, or one that runs for days would leave its worker idle.
    """
    taken = workers.taken()
    for position, turn in enumerate(turns):
        job = turn.job
        if job.is_parallel or not _is_overdue(turn) or caps.exceeded(job.parts, workers.busy, limits):
            continue
        if rooms := [each for each in workers.rooms_for_one(job.parts[0]) if workers.has_free(each, turn.since)]:
            chosen = min(rooms, key=lambda each: (each.keys() != before.keys(), [taken[place] for place in each]))
            ahead = ", ".join(sorted(pool.quoted(each.job.user) for each in turns[:position]))
            return (
                chosen,
                f"(member(JOB.Owner, {{{ahead}}}) || {room.meant_for(job.user, chosen)} || {room.spared(chosen)})",
            )
    return {}, ""


def within_caps(turns: Sequence[Turn], limits: Limits) -> Iterator[str]:
    """Rules that keep a user's smaller jobs from filling their cap, while a larger one of theirs waits for it."""
    for job in (turn.job for turn in sorted(turns, key=lambda turn: turn.job.user) if _is_overdue(turn)):
        if limits.of(job.user).cpus and (cpus := caps.asked(job.parts, "Cpus")) > 1:
            yield f"(JOB.Owner != {pool.quoted(job.user)} || JOB.RequestCpus >= {cpus})"
