"""A job of any size, as much of it as one page shows."""

from typing import NamedTuple

from condorbox.jobs.model import FAILED, HELD, RUNNING, SUCCEEDED, TROUBLED, WAITING, Job
from entrypoint.jobs import finding
from entrypoint.jobs.listing.records import Attempt

ORDER = {FAILED: 0, HELD: 0, RUNNING: 1}  # the other states come last
MOST_TROUBLED, MOST_SAMPLED = 1000, 100


class Page(NamedTuple):
    job: Job
    tasks: list[Attempt]
    next: int | None  # how many to skip for the next page
    first: Attempt
    first_waiting: Attempt | None
    troubled: list[Attempt]
    sample: list[Attempt]  # spread evenly over the tasks that have started


def read(job: str, skip: int, limit: int) -> Page:
    """Of the caller's own job."""
    parts: list[list[int]] = []

    def choose(states: dict[int, str]) -> set[int]:
        def having(*wanted: str) -> list[int]:
            return [task for task, state in states.items() if state in wanted]

        ranked, started = sorted(states, key=lambda task: ORDER.get(states[task], 2)), having(*ORDER, SUCCEEDED)
        sample = started[:: -(-len(started) // MOST_SAMPLED) or 1]
        parts[:] = ranked[skip : skip + limit], having(WAITING)[:1], having(*TROUBLED)[:MOST_TROUBLED], sample
        return {task for part in parts for task in part}

    whole, found = finding.own(job, "see it", choose)
    by_number = {each.task: each for each in found}
    tasks, waiting, troubled, sample = ([by_number[task] for task in part if task in by_number] for part in parts)
    following = skip + limit if limit and skip + limit < whole.count() and tasks else None
    return Page(whole, tasks, following, found[0], next(iter(waiting), None), troubled, sample)
