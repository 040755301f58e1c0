"""What each user's tasks have used and requested, in hours. A run counts as even over its time."""

from collections.abc import Iterator

from condorbox.jobs.model import Usage
from entrypoint.jobs.listing import ledger

# Runs that lie within one step are summed here. Each of the others has a row of its own.
RUNS = """
    SELECT user, count(*), min(changed - max(1.0, seconds)), max(changed), first, last,
        total(cpu_seconds), total(cpus * taken), total(peak_memory * taken) / 1024, total(memory * taken) / 1024,
        total(gpu_seconds), total(gpus * taken)
    FROM (
        SELECT user, cluster, process, changed, seconds, cpu_seconds, gpu_seconds, peak_memory, cpus, memory, gpus,
            nodes * seconds AS taken,
            CAST((changed - max(1.0, seconds) - :since) / :step + 1 AS INTEGER) - 1 AS first,
            CAST((changed - :since) / :step AS INTEGER) AS last
        FROM attempts WHERE changed >= :since AND starts > 0)
    GROUP BY user, first, last, CASE WHEN first < last THEN cluster || '.' || process END"""
Hours = list[float]  # the figures of a Usage


def in_steps(since: float, step: float, count: int) -> Iterator[tuple[Usage, list[Hours]]]:
    """For each user: the totals, and the same for each step. Of a run that began earlier, only the rest counts."""
    tasks, steps = dict[str, int](), dict[str, list[Hours]]()
    with ledger.attempts("NumJobStarts > 0 || JobStatus == 2") as table:
        runs = table.execute(RUNS, {"since": float(since), "step": float(step)})
        for user, number, began, ended, first, last, *seconds in runs:
            if user not in tasks:
                tasks[user], steps[user] = 0, [[0.0] * len(seconds) for _ in range(count)]
            tasks[user] += number
            for position in range(max(0, first), last + 1):
                start = since + position * step
                share = 1 if first == last else (min(ended, start + step) - max(began, start)) / (ended - began)
                hours = steps[user][min(position, count - 1)]
                hours[:] = (before + each * share / 3600 for before, each in zip(hours, seconds, strict=True))
    for user in sorted(tasks):
        totals = (round(sum(column), 6) for column in zip(*steps[user], strict=True))
        yield Usage(user, tasks[user], *totals), [[round(each, 6) for each in hours] for hours in steps[user]]


def totals(since: float) -> list[Usage]:
    return [total for total, _ in in_steps(since, 2**40, 1)]
