"""How the autoscaler sizes its groups."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from entrypoint.kube.decision import Decision, decide
from entrypoint.kube.state import Deployment, ImagePod, Worker
from tests.support.kube.decisions import BARRED, HERS, HIS, Room, allowing, group, job, pod


def sizes(groups, jobs):
    return [decision.replicas for decision in decide(groups, jobs, {}, may_shrink=True).values()]


BOTH = [group("gpu", gpus=1), group("cpu")]
BUSY, IDLE = Worker("busy", Room(0), None), Worker("idle", Room(2), 100)
DRAINED = replace(IDLE, closed_seconds=30, is_ready=False)


def test_jobs_start_the_cheapest_group_that_fits():
    assert sizes(BOTH, [job(count=3)]) == [0, 2]
    assert sizes(BOTH, [job(count=10**6)]) == [0, 4]
    assert sizes(BOTH, [job(gpus=1, count=3), job()]) == [3, 1]
    assert sizes(BOTH[:1], [job()]) == [1]
    assert sizes(BOTH, [job(cpus=3), job(gpus=2)]) == [0, 0]


def test_a_parallel_job_gets_all_its_nodes_or_none():
    assert sizes(BOTH, [job(cpus=2, nodes=4)]) == [0, 4]
    assert sizes([group()], [job(cpus=2, nodes=5)]) == [0]


def test_a_fixed_group_with_room_serves_first():
    assert sizes([group("fixed", workers=[IDLE], maximum=1, deployment=None), group()], [job(), job()]) == [0]


def test_pods_that_never_start_cause_no_runaway():
    assert sizes([group(replicas=2)], [job(count=4)]) == [2]
    assert sizes([group(replicas=2)], []) == [0]


def test_the_ads_of_removed_workers_start_nothing():
    assert decide([group(workers=[DRAINED], replicas=0)], [], {}, may_shrink=True) == {"cpu": Decision(0)}
    assert sizes([group(workers=[BUSY, BUSY], replicas=1)], []) == [1]


def test_an_idle_worker_is_drained_first_and_removed_once_kubernetes_would_choose_it():
    def decision(*workers, may_shrink=True, jobs=(), **changes):
        return decide([group(workers=workers, **changes)], jobs, {}, may_shrink=may_shrink)["cpu"]

    assert decision(BUSY, replace(IDLE, idle_seconds=10)) == Decision(2)
    assert decision(BUSY, IDLE) == Decision(2, close=["idle"])
    assert decision(BUSY, IDLE, minimum=2) == Decision(2)
    assert decision(BUSY, IDLE, may_shrink=False) == Decision(2)
    assert decision(BUSY, DRAINED, deployment=Deployment(2, settled=False)) == Decision(2)
    assert decision(BUSY, replace(DRAINED, is_ready=True)) == Decision(2)
    assert decision(BUSY, replace(DRAINED, is_ready=True, deletion_cost=-1)) == Decision(1)
    assert decision(replace(BUSY, is_ready=False), replace(DRAINED, is_ready=True, deletion_cost=-1)) == Decision(2)
    assert decision(replace(BUSY, is_ready=False), DRAINED) == Decision(2)
    assert decision(BUSY, DRAINED) == Decision(1)
    assert decision(BUSY, DRAINED, jobs=[job()]) == Decision(2, reopen=["idle"])


@given(
    st.lists(st.sampled_from([BUSY, IDLE, DRAINED]), max_size=4),
    st.lists(st.builds(job, st.integers(1, 3), st.integers(0, 1), st.integers(1, 5)), max_size=12),
    st.integers(0, 4),
)
def test_the_bounds_hold_and_no_open_worker_is_taken(kinds, jobs, minimum):
    workers = [replace(worker, name=f"{worker.name}{n}") for n, worker in enumerate(kinds)]
    decision = decide([group(workers=workers, minimum=minimum)], jobs, {}, may_shrink=True)["cpu"]
    assert max(minimum, len(kinds) - kinds.count(DRAINED)) <= decision.replicas <= 4
    assert not any(name.startswith("busy") for name in decision.close)


def test_a_group_that_cannot_grow_keeps_asking_while_others_take_its_work():
    stalled = group("cheap", replicas=1, trouble="no node")
    assert sizes([stalled, group("gpu", gpus=1)], [job()]) == [1, 1]
    assert sizes([stalled, group("gpu", gpus=1)], []) == [0, 0]
    pending = group("fixed", maximum=2, deployment=None)
    assert [sizes([each, group()], [job()]) for each in (pending, replace(pending, trouble="no node"))] == [[0], [1]]


def test_the_pod_that_a_new_group_starts_with_is_wanted_only_for_a_job():
    def is_wanted(*jobs):
        return decide([group(replicas=1)], jobs, {}, may_shrink=False)["cpu"].is_wanted

    assert (is_wanted(), is_wanted(job())) == (False, True)


def on_images(jobs, *pods, may_shrink=True, **changes):
    return decide([allowing(pods=pods, **changes)], jobs, {}, may_shrink=may_shrink)["cpu"]


def test_each_user_gets_one_pod_on_an_image_until_it_has_run():
    jobs = [job(own=own, count=9) for own in (HERS, HIS, BARRED)]
    assert on_images(jobs) == Decision(0, start=[HERS, HIS])
    assert on_images(jobs[:1], ImagePod("starting", HERS)).start == []
    assert on_images(jobs[:1], pod(HERS)).start == [HERS] * 3
    assert on_images(jobs[:1], pod(HERS), ImagePod("failing", HERS, is_failing=True)).start == []
    assert on_images([job(own=HERS), job(own=HIS)], pod(HERS, free=1)).start == [HIS]


def test_pods_on_images_count_toward_the_maximum():
    assert on_images([job(count=99)], pod(HERS)).replicas == 3
    assert on_images([job(own=HERS, count=99)], pod(HERS), workers=[BUSY, BUSY]).start == [HERS]


def test_a_pod_on_an_image_is_drained_when_idle_and_then_removed():
    idle = pod(HERS, free=2, idle=100, unused_seconds=100)
    assert on_images([], idle) == Decision(0, close=["pod"])
    assert on_images([job(own=HERS)], idle) == on_images([], idle, may_shrink=False) == Decision(0)
    assert on_images([], replace(idle, worker=replace(idle.worker, closed_seconds=1))).remove == ["pod"]
    assert [on_images([], pod(HERS, unused_seconds=claimed)).remove for claimed in (100, 200)] == [[], ["pod"]]
    assert on_images([], pod(HERS, is_outdated=True)) == Decision(0, retire=["pod"])
