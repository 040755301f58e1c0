"""Find the job that was named, and tell of its tasks."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from condorbox.jobs import views
from condorbox.jobs.model import AWAITS_ADMIN, TROUBLED, WAITING, Answer, Failure, Job, Requested, Task, Waiting
from condorbox.rules.messages import Problem
from entrypoint.condor import groups, pool
from entrypoint.doctor import jobs, workers
from entrypoint.jobs import folder, freshness
from entrypoint.jobs.listing import ledger, records
from entrypoint.jobs.listing.records import Attempt

MOST_REASONS, MOST_FAILURES, LAST_LINES, LONGEST_LINE = 3, 10, 5, 200


class Missing(Problem):
    pass


class NotYours(Problem):
    pass


def find(job: str, choose: ledger.Choice | None = None) -> tuple[Job, list[Attempt]]:
    number, _, task = job.partition(".")
    if not (found := ledger.tasks(int(number), int(task) if task else None, choose)):
        raise Missing(f"there is no {'task' if task else 'job'} {job}")
    return found


def own(job: str, purpose: str, choose: ledger.Choice | None = None) -> tuple[Job, list[Attempt]]:
    """This gives the message. What keeps users apart is the schedd, and the modes of their homes."""
    whole, tasks = find(job, choose)
    if whole.user != folder.user():
        raise NotYours(f"job {job} is {whole.user}'s, and only they may {purpose}")
    return whole, tasks


def public(attempt: Attempt) -> Task:
    task = Task(f"{attempt.job}.{attempt.task}", *(getattr(attempt, name) for name in Task._fields[1:]))
    output, error = (None if path in ("", os.devnull) else path for path in (attempt.output, attempt.error))
    return task._replace(output=output, error=error)


def _queue() -> jobs.Queue:
    return jobs.Queue(None, workers.read(), (), groups.advertised())


def why_it_waits(attempt: Attempt, queue: Callable[[], jobs.Queue] = _queue) -> str:
    with suppress(pool.Unavailable):
        for line, _ in queue().explain(str(attempt.cluster), str(max(0, attempt.process))):
            return f"it {line.split(' ', 2)[2]}"
        return "it waits its turn behind the other tasks of its job"
    return "the head does not answer, so no job can start"


def reasons(listed: Sequence[Job]) -> Iterator[Waiting]:
    """For the first few of the caller's own jobs that have a task waiting."""
    queue = cache(_queue)
    for job in [each for each in listed if each.count(WAITING) and each.user == folder.user()][:MOST_REASONS]:
        for task in ledger.first_waiting(int(job.id)):
            yield Waiting(job.id, why_it_waits(task, queue))


def end_of(path: str, most: int) -> bytes:
    """Empty if it cannot be read."""
    with suppress(OSError), open(freshness.open_output(path), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        return file.read(size - file.seek(max(0, size - most)))
    return b""


def refresh_results(tasks: Sequence[Attempt]) -> None:
    for each in {task.initial_folder for task in tasks if task.user == folder.user()}:
        freshness.refresh(each)


def _last_lines(path: str) -> list[str]:
    lines = [line.expandtabs() for line in end_of(path, 16384).decode(errors="replace").splitlines() if line.strip()]
    return [line[:LONGEST_LINE] for line in lines[-LAST_LINES:]]


@cache
def _most_memory() -> int | None:
    with suppress(pool.Unavailable):
        slots = [*(worker.slot for worker in workers.read()), *(offer.slot for offer in groups.advertised())]
        return max((pool.number(slot, "Memory") for slot in slots), default=None)
    return None


def _retry(task: Attempt) -> str | None:
    """For a task that is held for memory: twice what it had, as far as a worker has that."""
    if (task.reason or "").endswith(AWAITS_ADMIN):
        return None  # the original pool may still run it
    if task.retry != records.MORE_MEMORY:
        return task.retry
    wanted = -(-2 * max(task.peak_memory or 0, task.memory) // 256) * 256
    return f"{task.retry} {views.size(min(wanted, (_most_memory() or wanted) // 128 * 128), down=True)}"


def failures(tasks: Sequence[Attempt]) -> Iterator[Failure]:
    """Some of each kind come first, so that a rare cause is not hidden behind a common one."""
    seen, ranked = Counter[object](), []
    for each in (each for each in tasks if each.state in TROUBLED):
        kind = (each.state, each.exit_code, each.signal)
        seen[kind] += 1
        ranked.append((seen[kind], each.task, each))
    for _, each in sorted(entry[1:] for entry in sorted(ranked)[:MOST_FAILURES]):
        is_own = each.user == folder.user()
        yield Failure(public(each), _last_lines(each.error) if is_own else [], _retry(each) if is_own else None)


def requested(first: Attempt) -> Iterator[Requested]:
    if first.folder and first.user == folder.user():
        with suppress(Problem):
            needs = (asked := folder.request(first.folder)).needs
            given = {"cpus": needs.cpus, "memory": needs.memory and views.size(needs.memory), "gpus": needs.gpus}
            given |= {"time": needs.time and views.duration(needs.time), "image": needs.image, "nodes": asked.nodes}
            options = [f"--{name}={value}" for name, value in given.items() if value]
            options += [f"--{asked.launcher}"] if asked.launcher else []
            yield Requested(asked.caller.folder, [*options, *asked.command])


def describe(job: str) -> Iterator[Answer]:
    whole, tasks = find(job)
    waiting = next((why_it_waits(each) for each in tasks if each.state == WAITING), None)
    yield whole
    yield from requested(tasks[0])
    yield from (public(each._replace(reason=waiting) if each.state == WAITING else each) for each in tasks)
    yield from failures(tasks)


def condor_id(task: Attempt) -> str:
    return f"{task.cluster}.{task.process}"
