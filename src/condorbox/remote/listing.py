"""Jobs, tasks and usage from the API's pages, in the order in which the submit node lists them."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from condorbox.jobs import values
from condorbox.jobs.model import Answer, Failure, Job, ListJobs, Requested, Task, Usage, Waiting
from condorbox.remote.connection import BRIEFLY, Connection, Patience, query

MOST_REASONS, JOBS_A_PAGE, TASKS_A_PAGE, MOST_READINGS = 3, 1000, 10_000, 3


def get(pool: Connection, path: str, **fields: object) -> Any:
    return Patience(BRIEFLY).repeat(lambda: pool.call(query(f"GET {path}", **fields)))


def job(fields: Any) -> Job:
    return Job._make(fields[name] for name in Job._fields)._replace(id=values.job(fields["id"]))


def task(fields: Any) -> Task:
    return Task._make(fields[name] for name in Task._fields)._replace(id=values.job(fields["id"]))


def failure(fields: Any) -> Failure:
    return Failure(task(fields["task"]), fields["last_lines"], fields["retry"])


def _date(since: float) -> str:
    return datetime.fromtimestamp(max(0, since), UTC).isoformat()


def _pages(pool: Connection, path: str, position: str, **fields: object) -> Iterator[Any]:
    yield (page := get(pool, path, **fields))
    while page["next"] is not None:
        yield (page := get(pool, path, **fields, **{position: page["next"]}))


def jobs(pool: Connection, asked: ListJobs) -> Iterator[Answer]:
    pages = list(_pages(pool, "jobs", "before", since=_date(asked.since), all_users=asked.all_users, limit=JOBS_A_PAGE))
    yield from (listed := [job(each) for page in reversed(pages) for each in reversed(page["jobs"])])
    reasons = {number: why for page in pages for number, why in page["waiting"].items() if asked.with_reasons}
    yield from [Waiting(each.id, reasons[each.id]) for each in listed if each.id in reasons][:MOST_REASONS]


def tasks(pool: Connection, number: str) -> Iterator[Answer]:
    """The pages are sorted by state. If a task is missed because it changed between two, they are read again."""
    found: dict[str, Task] = {}
    for _ in range(MOST_READINGS):
        for page in _pages(pool, f"jobs/{number}", "skip", limit=TASKS_A_PAGE):
            found |= {each.id: each for each in map(task, page["task_list"])}
        if len(found) >= job(page).count():
            break
    yield job(page)
    yield from [Requested(page["request"]["folder"], page["request"]["words"])] if page["request"] else ()
    yield from sorted(found.values(), key=lambda each: int(each.id.partition(".")[2]))
    yield from map(failure, page["failures"])


def usage(pool: Connection, since: float) -> Iterator[Answer]:
    for each in get(pool, "usage", since=_date(since))["users"]:
        yield Usage._make(each[name] for name in Usage._fields)
