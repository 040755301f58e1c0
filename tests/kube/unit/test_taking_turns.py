"""Who gets the room in a full group. User a has had more of the pool than b, unless a test says otherwise."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from condorbox.rules import images
from entrypoint.kube.decision import Decision, decide
from entrypoint.kube.state import ImagePod, User, UserImage, Worker
from tests.support.kube.decisions import HERS, HIS, Room, allowing, job

USERS = {"a": User(2), "b": User(1)}
HER_OTHER, HIS_OTHER = (UserImage(user, images.parse("other")) for user in "ab")
MANY, HIS_JOB = job(count=300), job(own=HIS)
EMPTIED = {"room": Room(2), "idle_seconds": 0, "closed_seconds": 3, "users": frozenset(), "deletion_cost": -1}


def busy(name, user="a", **changes):
    return replace(Worker(name, Room(0), None, users=frozenset(user), is_full=True, deletion_cost=1), **changes)


def on(own, name, **changes):
    worker = busy(name, own.user, **changes)
    return ImagePod(name, own, replace(worker, room=replace(worker.room, own=own)), unused_seconds=not worker.users)


def turn(jobs, *present, users=USERS, may_shrink=True, **changes):
    """The decision for a group that these workers and pods fill."""
    workers, pods = ([each for each in present if isinstance(each, kind)] for kind in (Worker, ImagePod))
    full = allowing(workers=workers, pods=pods, **{"maximum": len(present)} | changes)
    return decide([full], jobs, users, may_shrink=may_shrink)["cpu"]


def test_a_busy_worker_is_drained_then_removed_and_its_place_goes_to_who_has_had_least():
    jobs, other = [MANY, HIS_JOB], busy("y")
    assert turn(jobs, busy("x"), other) == Decision(2, give_way=["x"])
    assert turn(jobs, busy("x", closed_seconds=2, room=Room(1), is_full=False), other) == Decision(2)
    assert turn(jobs, busy("x", **EMPTIED), other) == Decision(1)
    assert turn(jobs, other, maximum=2) == Decision(1, start=[HIS])
    assert turn(jobs, other, ImagePod("starting", HIS)) == turn(jobs[:1], other, on(HIS, "z")) == Decision(1)
    assert turn(jobs[:1], other, on(HIS, "z", room=Room(2), idle_seconds=6, users=frozenset())).give_way == ["z"]


def test_so_is_a_pod_on_a_users_image_for_a_job_on_any_other():
    hers = job(own=HERS, count=300)
    for his in (HIS_JOB, job(user="b")):
        assert turn([hers, his], on(HERS, "x"), on(HERS, "y")) == Decision(0, give_way=["x"])
        assert turn([hers, his], on(HERS, "x", **EMPTIED), on(HERS, "y")) == Decision(0, remove=["x"])
    assert turn([hers, job(user="b")], on(HERS, "y"), maximum=2) == Decision(1)


def test_nothing_gives_way_to_a_user_who_is_alone_or_has_had_more():
    old = [busy(name, age=10**6) for name in "xy"]
    assert turn([MANY], *old) == turn([MANY, job(user="b")], *old) == Decision(2)
    assert turn([MANY, HIS_JOB], *old, users={"a": User(1), "b": User(2)}) == Decision(2)
    assert turn([HIS_JOB], *old, users={"a": User(1), "b": User(2)}) == Decision(2)
    # c has had least, and gets the next free slot of these workers.
    assert turn([MANY, HIS_JOB, job(user="c")], *old) == Decision(2)


def test_more_images_do_not_get_a_user_more_pods():
    jobs = [job(own=own, count=99) for own in (HERS, HER_OTHER, HIS)]
    assert turn(jobs, on(HERS, "x"), on(HER_OTHER, "y")).give_way == ["x"]
    assert turn(jobs, on(HERS, "x"), on(HIS, "y"), maximum=3).start == [HIS]


def test_one_users_images_divide_the_group_and_then_keep_their_pods():
    jobs = [job(own=own, count=99) for own in (HERS, HER_OTHER)]
    assert turn(jobs, on(HERS, "x"), on(HERS, "y")).give_way == ["x"]
    assert turn(jobs, on(HERS, "x", age=10**6), on(HERS, "y"), on(HER_OTHER, "z")) == Decision(0)


def test_a_group_of_one_or_two_takes_turns_but_no_worker_goes_soon_after_its_start():
    jobs = [MANY, job(own=HIS, count=99)]
    assert [turn(jobs, busy("x", age=age)).give_way for age in (50, 70)] == [[], ["x"]]
    assert [turn(jobs, busy("x", age=age), on(HIS, "y")).give_way for age in (500, 700)] == [[], ["x"]]
    between_jobs = busy("x", room=Room(2), idle_seconds=1, users=frozenset())
    assert turn(jobs, between_jobs) == Decision(1)


def test_the_worker_with_short_jobs_is_chosen_and_one_more_while_its_jobs_run_on():
    jobs = [MANY, HIS_JOB]
    assert turn(jobs, busy("x", busy_seconds=4000), busy("y", busy_seconds=3)).give_way == ["y"]
    assert turn(jobs, busy("x", closed_seconds=11), busy("y"), busy("z")) == Decision(3, give_way=["y"])
    partly_free = busy("x", closed_seconds=11, room=Room(1), is_full=False)
    assert turn(jobs, partly_free, busy("y")) == Decision(2)
    # The first to be empty goes, and the other takes jobs again once nobody waits.
    slow = busy("x", closed_seconds=20, is_ready=False)
    assert turn(jobs, slow, busy("y", **EMPTIED, is_ready=False)) == Decision(1, reopen=["x"])
    assert turn([MANY], slow, busy("y")) == Decision(2, reopen=["x"])


def test_no_job_is_put_at_risk():
    jobs = [MANY, HIS_JOB]
    assert turn(jobs, busy("x", can_finish=False), busy("y")).give_way == ["y"]
    assert turn(jobs, busy("x"), busy("y"), may_shrink=False) == Decision(2)
    # Kubernetes would remove the busy one, which is not ready, before the empty one, which still is.
    assert turn(jobs, busy("x", closed_seconds=20, is_ready=False), busy("y", **EMPTIED)).replicas == 2


def test_the_minimum_stays_and_a_lowered_maximum_is_reached():
    jobs = [MANY, job(own=HIS, count=99)]
    assert turn(jobs, busy("x", age=10**6), on(HIS, "y"), minimum=1) == Decision(1)
    assert turn([MANY], busy("x"), busy("y"), busy("z"), maximum=1) == Decision(3, give_way=["x", "y"])


def test_a_job_that_a_cap_keeps_waiting_starts_no_pod_and_drains_none():
    assert turn([MANY], maximum=4, users={"a": User(cpus_left=3)}) == Decision(2)
    assert turn([job(cpus=2, nodes=2)], maximum=4, users={"a": User(cpus_left=3)}) == Decision(0)
    assert turn([job(cpus=3), job()], maximum=4, users={"a": User(cpus_left=3)}) == Decision(1)
    no_gpus = {"users": {"a": User(gpus_left=0)}, "maximum": 4, "new_room": Room(2, 1)}
    assert [turn([job(gpus=gpus)], **no_gpus).replicas for gpus in (0, 1)] == [1, 0]
    assert turn([MANY, HIS_JOB], busy("x"), busy("y"), users=USERS | {"b": User(cpus_left=0)}) == Decision(2)


def test_an_image_that_fails_blocks_no_place():
    jobs, failing = [MANY, job(own=HIS, count=99)], ImagePod("failing", HIS, is_failing=True, unused_seconds=9)
    assert turn(jobs, maximum=4) == Decision(3, start=[HIS])
    assert turn([*jobs, job(own=HIS_OTHER)], failing, maximum=4) == Decision(4)


def test_jobs_that_fit_but_do_not_start_take_no_more_workers():
    unclaimed = on(HIS, "z", room=Room(2), idle_seconds=100, users=frozenset())
    assert turn([MANY, job(own=HIS, count=99)], *(busy(name, age=10**6) for name in "wxy"), unclaimed) == Decision(3)


OWNS = [None, HERS, HIS, HER_OTHER]


@given(
    st.lists(st.tuples(st.sampled_from(OWNS), st.sampled_from([0, 100, 1000])), min_size=1, max_size=5),
    st.lists(st.builds(job, count=st.integers(1, 9), own=st.sampled_from(OWNS), user=st.sampled_from("ab"))),
)
def test_a_group_of_busy_workers_neither_grows_nor_shrinks_and_at_most_one_gives_way_to_each_user(kinds, jobs):
    present = [on(own, f"w{n}", age=age) if own else busy(f"w{n}", age=age) for n, (own, age) in enumerate(kinds)]
    decision = turn(jobs, *present)
    assert replace(decision, give_way=[]) == Decision(sum(own is None for own, _ in kinds))
    assert len(decision.give_way) <= len({each.user for each in jobs})
