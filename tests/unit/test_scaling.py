"""The autoscaler's decision. Here a job is its (CPUs, GPUs); tests/kubernetes uses real ClassAds."""

from dataclasses import dataclass, replace

from hypothesis import given
from hypothesis import strategies as st

from entrypoint.kube.decision import Decision, Deployment, Group, Job, Worker, decide


@dataclass
class Room:
    cpus: int
    gpus: int = 0

    def take(self, job):
        cpus, gpus = job.ad
        if fits := cpus <= self.cpus and gpus <= self.gpus:
            self.cpus, self.gpus = self.cpus - cpus, self.gpus - gpus
        return fits


def job(cpus=1, gpus=0, nodes=1):
    return Job((cpus, gpus, nodes), nodes, (cpus, gpus))


def group(name="cpu", gpus=0, workers=(), replicas=None, **changes):
    ready = sum(worker.closed_seconds is None for worker in workers)
    deployment = Deployment(len(workers) if replicas is None else replicas, ready, True)
    return replace(Group(name, 0, 4, 60, (gpus, 2), Room(2, gpus), workers, deployment), **changes)


def sizes(groups, jobs):
    return [decision.replicas for decision in decide(groups, jobs, may_shrink=True).values()]


BOTH = [group("gpu", gpus=1), group("cpu")]
BUSY, IDLE = Worker("busy", Room(0), None), Worker("idle", Room(2), 100)
DRAINED = replace(IDLE, closed_seconds=30)


def test_jobs_start_the_cheapest_group_that_fits():
    assert sizes(BOTH, [job()] * 3) == [0, 2]
    assert sizes(BOTH, [job()] * 100) == [0, 4]
    assert sizes(BOTH, [job(gpus=1)] * 3 + [job()]) == [3, 1]
    assert sizes(BOTH[:1], [job()]) == [1]
    assert sizes(BOTH, [job(cpus=3), job(gpus=2)]) == [0, 0]


def test_a_parallel_job_gets_all_its_nodes_or_none():
    assert sizes(BOTH, [job(cpus=2, nodes=4)]) == [0, 4]
    assert sizes([group()], [job(cpus=2, nodes=5)]) == [0]


def test_a_fixed_group_with_room_serves_first():
    assert sizes([group("fixed", workers=[IDLE], maximum=1, deployment=None), group()], [job(), job()]) == [0]


def test_pods_that_never_start_cause_no_runaway():
    assert sizes([group(replicas=2)], [job()] * 4) == [2]
    assert sizes([group(replicas=2)], []) == [0]


def test_the_ads_of_removed_workers_start_nothing():
    assert decide([group(workers=[DRAINED], replicas=0)], [], may_shrink=True) == {"cpu": Decision(0)}
    assert sizes([group(workers=[BUSY, BUSY], replicas=1)], []) == [1]


def test_an_idle_worker_is_drained_first_and_removed_once_it_is_not_ready():
    def decision(*workers, may_shrink=True, jobs=(), **changes):
        return decide([group(workers=workers, **changes)], jobs, may_shrink=may_shrink)["cpu"]

    assert decision(BUSY, replace(IDLE, idle_seconds=10)) == Decision(2)
    assert decision(BUSY, IDLE) == Decision(2, close=["idle"])
    assert decision(BUSY, IDLE, minimum=2) == Decision(2)
    assert decision(BUSY, IDLE, may_shrink=False) == Decision(2)
    assert decision(BUSY, DRAINED, deployment=Deployment(2, 2, True)) == Decision(2)
    assert decision(BUSY, DRAINED, deployment=Deployment(2, 0, True)) == Decision(2)
    assert decision(BUSY, DRAINED) == Decision(1)
    assert decision(BUSY, DRAINED, jobs=[job()]) == Decision(2, reopen=["idle"])


@given(
    st.lists(st.sampled_from([BUSY, IDLE, DRAINED]), max_size=4),
    st.lists(st.builds(job, st.integers(1, 3), st.integers(0, 1), st.integers(1, 5)), max_size=12),
    st.integers(0, 4),
)
def test_the_bounds_hold_and_no_open_worker_is_taken(kinds, jobs, minimum):
    workers = [replace(worker, name=f"{worker.name}{n}") for n, worker in enumerate(kinds)]
    decision = decide([group(workers=workers, minimum=minimum)], jobs, may_shrink=True)["cpu"]
    assert max(minimum, len(kinds) - kinds.count(DRAINED)) <= decision.replicas <= 4
    assert not any(name.startswith("busy") for name in decision.close)
