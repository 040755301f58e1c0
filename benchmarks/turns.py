"""Fair turns on a pool of `condorbox up` with four slots."""

import time
from collections.abc import Iterator

from benchmarks.commands import Row, at_most
from benchmarks.latency import timed, verdict
from tests.support.desks import Host, lab
from tests.support.shell import wait_for

SECOND_USER_SECONDS, SHARING_SECONDS, TOLERANCE = 12, 300, 0.1
WEIGHTS = {"ann": 1, "bob": 2, "carl": 3}
STREAM = ("--array", "1-300", "sleep", "5")


def second_user(rounds: int) -> Iterator[Row]:
    """Each sample has a new pool, and comes at another moment of the first user's jobs."""
    samples = []
    for number in range(rounds):
        with lab() as pool:
            ann, bob = pool.desk("ann"), pool.desk("bob")
            ann.wait_for(ann.submit("true"), "succeeded")
            ann.submit(*STREAM)
            time.sleep(11 + 5 * number / rounds)
            samples.append(timed(lambda bob=bob: bob("run", "true")))
    yield at_most("A second user's `run true`, behind 300 tasks of 5 s, s", samples, SECOND_USER_SECONDS)


def shares() -> Iterator[Row]:
    """By the tasks that each user finishes. The queues fill while a fourth user's job has the whole pool."""
    with lab() as pool:
        pool.local("user", "add", "carl:1503")
        pool.local("user", "add", "dora:1504")
        *desks, dora = (Host(pool.local, pool.share, user) for user in (*WEIGHTS, "dora"))
        dora.wait_for(blocker := dora.submit("--cpus", "4", "sleep", "600"), "running")
        jobs = {desk: desk.submit(*STREAM) for desk in desks}
        for user, weight in WEIGHTS.items():
            pool.local("user", "limit", user, "--weight", weight)
        dora("cancel", blocker)
        wait_for("a start", lambda: pool.local.status()["jobs"]["running"])
        time.sleep(SHARING_SECONDS)
        done = {desk.user: desk.jobs()[job]["tasks"]["succeeded"] for desk, job in jobs.items()}
    for user, weight in WEIGHTS.items():
        had, due = done[user] / sum(done.values()), weight / sum(WEIGHTS.values())
        target = verdict(f"{100 * due:.1f}, within a tenth", abs(had / due - 1) <= TOLERANCE)
        yield [f"The share of the user with weight {weight}, %", f"{100 * had:.1f}", target]
    busy = 100 * sum(done.values()) * 5 / 4 / SHARING_SECONDS
    yield ["The slots' time that went to tasks meanwhile, %", f"{busy:.0f}", ""]


def measure(rounds: int) -> list[Row]:
    return [["", "condorbox", "Target"], *second_user(rounds), *shares()]
