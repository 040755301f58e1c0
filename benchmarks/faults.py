"""How soon the pool is over the loss of a worker."""

import time

from benchmarks.latency import spread, timed
from tests.support.nodes import NODE, UNTIL_GO
from tests.support.pools import Pool

PAIR = 'universe = parallel\nmachine_count = 2\nrequirements = Machine == "{}"'
WATCH_SECONDS = 40


def _rerun() -> float:
    """From the word that `condorbox up` gives the head, to the job's start on another worker."""
    with Pool() as pool:
        job = pool.up(1)["submit"].script(UNTIL_GO).wait_for_start()
        pool.start("worker", "worker2").wait_until_ready()
        pool.remove("worker1")
        pool["head"].run(NODE, "gone", "worker1", check=True)
        return timed(lambda: job.sh("until [ $(grep -c executing log) = 2 ]; do sleep 0.2; done"))


def _slowest_answer() -> float:
    """Each of two workers has a parallel job, and one is killed."""
    with Pool() as pool:
        submit = pool.up()["submit"]
        for worker in ("worker1", "worker2"):
            submit.script(UNTIL_GO, PAIR.format(worker)).wait_for_start(2)
        pool.remove("worker2")
        end, slowest = time.monotonic() + WATCH_SECONDS, 0.0
        while time.monotonic() < end:
            slowest = max(slowest, timed(lambda: submit.sh("condor_q -allusers")))
            time.sleep(0.5)
        return slowest


def measure(rounds: int) -> list[list[str]]:
    return [
        ["Seconds", "condorbox", "Target"],
        ["A removed worker's job runs again", spread([_rerun() for _ in range(rounds)]), "30"],
        [
            "The slowest `condor_q` after a parallel job's worker is killed",
            spread([_slowest_answer() for _ in range(rounds)]),
            "2",
        ],
    ]
