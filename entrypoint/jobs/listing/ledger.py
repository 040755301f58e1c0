"""The queue and the history as one table of attempts, and what the commands ask of it."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any, NamedTuple

from condorbox.jobs.model import CANCELLED, FAILED, HELD, RUNNING, STATES, WAITING, Job, UserTasks
from condorbox.jobs.values import MOST_TASKS
from entrypoint.condor import pool
from entrypoint.jobs import folder
from entrypoint.jobs.listing import history, records
from entrypoint.jobs.listing.history import COLUMNS, SLOTS
from entrypoint.jobs.listing.history_files import INDEX
from entrypoint.jobs.listing.records import Attempt

NOT_QUEUED = -1  # as an attempt's process
# Each task's latest attempt. SQLite takes the other columns from the row that has the maximum.
LATEST = "SELECT max(cluster), {columns} FROM attempts WHERE {where} GROUP BY job, user, task"
SUMMARY = f"""
    SELECT job, user, min(name), min(queued), max(total), max(seconds), max(peak_memory),
        max(CASE WHEN seconds >= 1 AND nodes = 1 THEN cpu_seconds / seconds END), max(cpus),
        max(CASE WHEN chose_memory AND nodes = 1 THEN memory END),
        {", ".join(f"total(count_of) FILTER (WHERE state = '{state}')" for state in STATES)}
    FROM ({LATEST}) GROUP BY job, user ORDER BY job"""
SUMMARISED = """job, user, name, queued, total, seconds, peak_memory, cpu_seconds, cpus, chose_memory, memory, nodes,
    count_of, state"""
Choice = Callable[[dict[int, str]], set[int]]  # from the state of each of a job's tasks, to those that are wanted


class Filter(NamedTuple):
    user: str | None
    since: float
    states: Sequence[str]  # of at least one task
    name: str  # a part of it
    before: int | None  # only jobs with a lower number


def _every_task(one: Attempt, count: int) -> folder.Tasks:
    """Of its cluster. Only the owner has their items, and anyone can claim any count."""
    listed = folder.tasks(one.folder) if one.folder and one.user == folder.user() else []
    return listed or [(number, None) for number in range(min(count, MOST_TASKS))]


def _why_paused(sweep: records.Ad, states: Sequence[str]) -> str | None:
    """HTCondor makes no more of a sweep's tasks while too many are held, or the sweep itself is."""
    if sweep.number("JobMaterializePaused") in (-1, 1):
        return f"its sweep is paused: {sweep.text('JobMaterializePauseReason') or 'it was held'}"
    most = min(filter(None, map(sweep.number, ("JobMaterializeMaxIdle", "JobMaterializeLimit"))), default=MOST_TASKS)
    if states.count(HELD) >= most and not {WAITING, RUNNING} & set(states):
        return f"its sweep is paused, since {most} of its tasks are held"
    return None


def _unqueued(sweep: records.Ad, queued: Sequence[Attempt], *, one_by_one: bool) -> Iterator[Attempt]:
    """The tasks of a large sweep that HTCondor has not made yet."""
    made, every = sweep.number("JobMaterializeNextProcId"), sweep.number("TotalSubmitProcs")
    if "JobMaterializeNextProcId" not in sweep.values or made >= every or sweep.number("JobMaterializePaused") == 3:
        return
    blank = records.attempt(sweep, has_left=False)
    reason = _why_paused(sweep, [each.state for each in queued if each.cluster == blank.cluster])
    state = HELD if reason else WAITING
    blank = blank._replace(process=NOT_QUEUED, state=state, reason=reason, output="", error="", peak_memory=None)
    if not one_by_one and blank.job == blank.cluster:
        yield blank._replace(task=made, count_of=every - made)
    else:
        yield from (blank._replace(task=number, item=item) for number, item in _every_task(blank, every)[made:])


def _queue(constraint: str, *, one_by_one: bool) -> list[Attempt]:
    ads = list(map(records.Ad, pool.as_text(constraint, records.ATTRIBUTES)))
    queued = [records.attempt(ad, has_left=False) for ad in ads if "ProcId" in ad.values]
    sweeps = (ad for ad in ads if "ProcId" not in ad.values)
    return queued + [each for sweep in sweeps for each in _unqueued(sweep, queued, one_by_one=one_by_one)]


def _index() -> tuple[sqlite3.Connection, dict[str, int]]:
    """In a transaction, so that its rows and offsets agree. An empty one stands in for one that cannot be read."""
    try:
        index = sqlite3.connect(f"file:{INDEX}?mode=ro", uri=True, isolation_level=None)
        index.execute("PRAGMA temp_store = MEMORY").execute("BEGIN")
        return index, history.offsets(index)
    except sqlite3.Error:
        history.create(index := sqlite3.connect(":memory:", isolation_level=None))
        return index.execute("BEGIN").connection, {}


@contextmanager
def attempts(constraint: str, *, one_by_one: bool = False) -> Iterator[sqlite3.Connection]:
    """The queue is read first, so that a task which leaves it meanwhile is found in the history."""
    queue = _queue(constraint, one_by_one=one_by_one)
    table, offsets = _index()
    with closing(table):
        table.execute(f"CREATE TEMP TABLE fresh ({COLUMNS}, UNIQUE (cluster, process, queued, task))")
        table.execute(f"CREATE TEMP VIEW attempts AS SELECT {COLUMNS} FROM finished UNION ALL SELECT * FROM fresh")
        table.executemany(f"REPLACE INTO fresh VALUES ({SLOTS})", queue)
        for _, finished, _ in history.beyond(offsets):
            table.executemany(f"REPLACE INTO fresh VALUES ({SLOTS})", finished)
        same = "(cluster, process, queued) = (fresh.cluster, fresh.process, fresh.queued)"
        table.execute(f"DELETE FROM fresh WHERE EXISTS (SELECT 1 FROM finished WHERE {same})")
        yield table


def _summaries(table: sqlite3.Connection, where: str, values: dict[str, Any]) -> list[Job]:
    def job(row: tuple[Any, ...]) -> Job:
        number, user, name, queued, total, *figures = row[:10]
        counts = dict(zip(STATES, map(int, row[10:]), strict=True))
        counts[CANCELLED] += max(0, total - sum(counts.values()))  # before HTCondor had made them
        return Job(str(number), user, name, queued, counts, *figures)

    return list(map(job, table.execute(SUMMARY.format(columns=SUMMARISED, where=where), values)))


def _with_its_retries(job: int) -> str:
    return f'(ClusterId == {job} || (RetryOf =?= {job} && Cmd == "{records.PROGRAM}"))'


def is_active(job: int) -> bool:
    return pool.has_job(f"{_with_its_retries(job)} && member(JobStatus, {{1, 2}}) && TerminationPending =!= true")


def first_waiting(job: int) -> list[Attempt]:
    """At most one."""
    ads = pool.as_text(
        f"{_with_its_retries(job)} && JobStatus == {pool.IDLE} && ProcId >= 0", records.ATTRIBUTES, limit=1
    )
    return [records.attempt(records.Ad(ad), has_left=False) for ad in ads]


def _resolved(table: sqlite3.Connection, number: int) -> dict[str, Any] | None:
    """The job that has HTCondor's cluster of this number, and its owner, whose retries alone count."""
    by_number = "SELECT job, user FROM attempts WHERE cluster = ? ORDER BY queued DESC LIMIT 1"
    found = table.execute(by_number, [number]).fetchone()
    return dict(zip(("job", "user"), found, strict=True)) if found else None


def summary(number: int) -> Job | None:
    with attempts(_with_its_retries(number)) as table:
        one = _resolved(table, number)
        return _summaries(table, "job = :job AND user = :user", one)[0] if one else None


def _chosen(table: sqlite3.Connection, count: int, where: str, values: dict[str, Any], choose: Choice) -> set[int]:
    """With the first task that has a record, which stands in for those that have none."""
    states = dict(
        table.execute(f"SELECT task, state FROM ({LATEST.format(columns='task, state', where=where)})", values)
    )
    unmade = dict.fromkeys(range(min(count, MOST_TASKS)), CANCELLED) if len(states) < count else {}
    return choose(unmade | states) | {min(states)}


def tasks(number: int, task: int | None, choose: Choice | None = None) -> tuple[Job, list[Attempt]] | None:
    """The job, and the latest attempt at each of its tasks, in their order. With `task`, the job has only that one."""
    with attempts(_with_its_retries(number), one_by_one=True) as table:
        if not (one := _resolved(table, number)):
            return None
        if one["job"] != number:
            return tasks(one["job"], task, choose)
        where, values = "job = :job AND user = :user AND task = ifnull(:task, task)", one | {"task": task}
        if not (jobs := _summaries(table, where, values)):
            return None
        whole = jobs[0]
        if chosen := choose and _chosen(table, whole.count() if task is None else 1, where, values, choose):
            where += f" AND task IN ({', '.join(map(str, chosen))})"
        latest = table.execute(f"{LATEST.format(columns=COLUMNS, where=where)} ORDER BY task", values)
        found = [Attempt(*row[1:]) for row in latest]
    if task is not None:
        return whole._replace(id=f"{number}.{task}", tasks={s: int(s == found[0].state) for s in STATES}), found
    if len(found) < (len(chosen) if chosen else found[0].total):
        seen, first = {each.task for each in found}, min(found, key=lambda each: each.cluster)
        blank = first._replace(process=NOT_QUEUED, state=CANCELLED, exit_code=None, signal=None, reason=None, starts=0)
        blank = blank._replace(seconds=0, cpu_seconds=0, peak_memory=None, output="", error="", has_left=True)
        every = (each for each in _every_task(first, first.total) if not chosen or each[0] in chosen)
        found += (blank._replace(task=each, item=item) for each, item in every if each not in seen)
    return whole, sorted(found, key=lambda each: each.task)


def queued_from(job_folder: str) -> int | None:
    """The caller's job that has this folder."""
    with attempts(f"TaskFolder =?= {pool.quoted(job_folder)}") as table:
        query = "SELECT job FROM attempts WHERE folder = ? AND user = ? LIMIT 1"
        return next((int(job) for (job,) in table.execute(query, [job_folder, folder.user()])), None)


def newest_jobs(wanted: Filter, count: int) -> list[Job]:
    """Only as many jobs are summed up as it takes. One may have had a task in such a state, and retried it since."""
    found, values = list[Job](), wanted._asdict() | {"states": None}
    candidates = f"""SELECT DISTINCT job FROM attempts WHERE user = ifnull(:user, user)
        AND job < ifnull(:before, job + 1) AND (changed >= :since OR NOT has_left)
        AND state IN ({", ".join(map(repr, wanted.states))})
        AND (:name = '' OR instr(lower(name), lower(:name))) ORDER BY job DESC"""
    with attempts(f"Owner == {pool.quoted(wanted.user)}" if wanted.user else "true") as table:
        numbers = (str(job) for (job,) in table.execute(candidates, values).fetchall())
        while len(found) < count and (some := list(islice(numbers, count))):
            summed = _summaries(table, f"user = ifnull(:user, user) AND job IN ({', '.join(some)})", values)
            found += (job for job in reversed(summed) if job.count(*wanted.states))
    return found[:count]


def jobs(user: str | None, since: float) -> list[Job]:
    """Those that are in the queue, or have had a task end since then."""
    with attempts(f"Owner == {pool.quoted(user)}" if user else "true") as table:
        recent = "SELECT job FROM finished WHERE changed >= :since UNION SELECT job FROM fresh"
        where = f"user = ifnull(:user, user) AND job IN ({recent} WHERE changed >= :since OR NOT has_left)"
        return _summaries(table, where, {"user": user, "since": since})


def users(since: float) -> list[UserTasks]:
    with attempts("isUndefined(ProcId) || !isUndefined(RetryOf) || TerminationPending") as table:
        latest = LATEST.format(columns="user, state, process, count_of", where="changed >= :since OR NOT has_left")
        counts = f"total(count_of) FILTER (WHERE process = {NOT_QUEUED}), total(state = '{FAILED}')"
        rows = table.execute(f"SELECT user, {counts} FROM ({latest}) GROUP BY user ORDER BY user", {"since": since})
        return [UserTasks(user, int(unqueued), int(failed)) for user, unqueued, failed in rows if unqueued or failed]
