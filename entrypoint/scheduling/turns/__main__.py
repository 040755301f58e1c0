"""While jobs wait: look at the queue and the pool, and write the rules that config.d/62-turns.conf reads."""

import time
from collections.abc import Collection, Iterable

from entrypoint.condor import live_config, pool
from entrypoint.scheduling.turns import batch_jobs, line, room
from entrypoint.scheduling.turns.parallel_jobs import ParallelJobs
from entrypoint.settings import user_limits
from entrypoint.system import paths

FILE = paths.RUN / "turns.conf"
PERIOD = 1.5


def _apply(waiting: Collection[str], rules: Iterable[str]) -> None:
    macros = {"WAITING": ",".join(sorted(waiting)), "UNRESERVED": " && ".join(filter(None, rules))}
    text = "".join(f"CONDORBOX_{name} = {value}\n" for name, value in macros.items() if value)
    live_config.apply("schedd", FILE, text)


def _without_the_failing(turns: list[line.Turn]) -> tuple[list[line.Turn], list[str]]:
    """While others can use the slots, such users get none. The rules for that come second."""
    failing = line.failing_users() if len(turns) > 1 else set()
    if not any(turn.may_start for turn in turns if turn.job.user not in failing):
        return turns, []
    sound = [turn for turn in turns if turn.job.user not in failing]
    return sound, [f"JOB.Owner != {pool.quoted(user)}" for user in sorted(failing)]


def main() -> None:
    parallel, batch, turns = ParallelJobs(), batch_jobs.BatchJobs(), list[line.Turn]()
    try:
        while True:
            started, workers, limits = time.monotonic(), room.Workers(pool.slots()), user_limits.current()
            if not (jobs := line.waiting(workers)):
                return
            priorities = pool.priorities() if len({job.user for job in jobs}) > 1 else {}
            turns, rules = _without_the_failing(line.turns(jobs, workers, limits, priorities, turns))
            parallel_jobs = [job for job in jobs if job.is_parallel]
            rules += [parallel.reserve(parallel_jobs, turns, workers, limits) or batch.reserve(turns, workers, limits)]
            waiting = {turn.job.user for turn in turns if turn.may_start}
            is_alone = len(waiting | set(map(pool.user_of, workers.busy))) < 2  # which needs no reconfig
            _apply(() if is_alone else waiting, [*rules, *batch_jobs.within_caps(turns, limits)])
            pause = max(PERIOD, 15 * (time.monotonic() - started))
            parallel.defer_the_rest(parallel_jobs)
            time.sleep(pause)
    except pool.Unavailable:
        time.sleep(PERIOD)  # the head or the schedd is away. We are called again while jobs wait
    finally:
        _apply((), ())


main()
