"""What one cycle decides, from what it has seen."""

from dataclasses import replace

import pytest

from entrypoint.condor import addresses
from entrypoint.recovery import decide
from entrypoint.recovery.decide import unreachable_workers
from entrypoint.recovery.state import (
    Avoid,
    Claim,
    CountCrash,
    Heard,
    OfferAgain,
    Pool,
    QueuedJob,
    Release,
    Requeue,
    RestartSchedd,
    RunAgain,
    Sign,
    View,
)

ADDRESS, OTHER = "<10.0.0.1:9618?sock=a>", "<10.0.0.2:9618?sock=a>"
CLAIM = Claim("7.0", "slot1_1@pool-worker-a", f"{ADDRESS}#100#1#...")
JOB = QueuedJob("7.0", claims=[CLAIM])
RUNNING = View(shadows={"7.0": 55}, queue=[JOB], has_pool=True)
SILENT = replace(RUNNING, history=[(10, Heard(Sign.SILENT, "55", "7.0"))])
RESTARTED = Pool(startds={"pool-worker-a": 160})
REQUEUE = [Release({CLAIM.id}), Requeue("7.0", 55)]


def test_an_idle_node_reads_nothing_and_does_nothing():
    assert not decide.needs_the_queue(View()) and not decide.addresses_in_question(View())
    assert decide.actions(View()) == decide.actions(RUNNING) == []
    assert decide.needs_the_queue(RUNNING) and decide.needs_the_queue(View(queue=None))


def test_only_a_claim_whose_startd_has_ended_is_outlived():
    startds = ("same", "new", "unlisted", "first@Removed", "first@host", "stopped", "stopped")
    claims = [
        Claim(f"{n}.0", f"slot1_1@{name}", f"<10.0.0.{n}:9618?alias=x&sock=startd_1>#100#1#...")
        for n, name in enumerate(startds)
    ]
    claims += [Claim("9.0", f"slot1@{name}", f"<10.0.0.{n}:9618>#100#2#...") for n, name in enumerate(startds[:2])]
    endings = {"same": 100, "@same": 40, "new": 160, "@removed": 170, "host": 160, "10.0.0.5:9618/startd_1": 101}
    assert [claim.job for claim in claims if claim.outlived(endings)] == ["1.0", "3.0", "5.0", "9.0"]


@pytest.mark.parametrize(("announced_at", "actions"), [(101, REQUEUE), (99, [])])
def test_a_job_runs_again_if_its_worker_was_announced_gone_after_it_started(announced_at, actions):
    assert decide.actions(replace(RUNNING, pool=Pool(gone={"@pool-worker-a": announced_at}))) == actions


def test_a_new_worker_of_the_same_name_counts_only_if_this_shadow_gets_no_answer():
    assert decide.actions(replace(SILENT, pool=RESTARTED)) == [*REQUEUE, CountCrash(CLAIM, 1)]
    assert decide.actions(replace(RUNNING, pool=RESTARTED)) == []
    assert decide.actions(replace(SILENT, pool=RESTARTED, shadows={"7.0": 56})) == []


def test_a_worker_that_is_only_cut_off_keeps_its_job():
    assert decide.actions(replace(SILENT, closed={ADDRESS}, closed_before={ADDRESS})) == []


@pytest.mark.parametrize(
    ("seen", "actions"),
    [
        ({"pods": {"10.0.0.9"}, "closed": {ADDRESS}}, REQUEUE),
        ({"pods": {"10.0.0.1"}, "pool": Pool(masters={"10.0.0.1:9618": 160})}, REQUEUE),
        ({"pods": {"10.0.0.9"}}, []),
        ({"pods": {"10.0.0.1"}, "closed": {ADDRESS}}, []),
        ({"pods": set(), "closed": {ADDRESS}}, []),
        ({"pods": {"10.0.0.9"}, "closed": {ADDRESS}, "worker_prefix": "other-worker-"}, []),
    ],
    ids=["deleted", "address reused", "still running", "still listed", "no answer from DNS", "not the chart's"],
)
def test_a_pod_is_gone_only_if_it_is_unlisted_and_closed_or_replaced(seen, actions):
    assert decide.actions(replace(SILENT, **{"worker_prefix": "pool-worker-"} | seen)) == actions


def gave_up(**facts):
    job = QueuedJob("7.0", **{"status": 1, "last_claims": [CLAIM], "own_limits": "licence,"} | facts)
    return View([(2, Heard(Sign.GAVE_UP, "55", "7.0"))], queue=[job], pool=RESTARTED)


def test_a_job_is_kept_from_other_suspects_after_two_crashes_and_held_after_four():
    assert decide.jobs_in_question(gave_up()) == {"7.0"}
    assert [decide.actions(gave_up(workers_lost=before)) for before in range(4)] == [
        [CountCrash(CLAIM, 1)],
        [CountCrash(CLAIM, 2, "licence,")],
        [CountCrash(CLAIM, 3)],
        [CountCrash(CLAIM, 2, hold=True)],
    ]


def test_no_crash_is_counted_twice_or_for_a_planned_stop_a_lost_machine_or_a_parallel_job():
    view = gave_up()
    assert decide.actions(replace(view, history=[*view.history, (1, CountCrash(CLAIM, 1))])) == []
    assert decide.actions(replace(view, pool=replace(RESTARTED, gone={"@pool-worker-a": 150}))) == []
    assert decide.actions(replace(view, pool=Pool())) == []
    assert decide.actions(gave_up(universe=11)) == []


ENDED = View([(5, Heard(Sign.ENDING, CLAIM.id, "7.0"))])
DEAD = replace(ENDED, closed={ADDRESS}, closed_before={ADDRESS})


def test_a_parallel_jobs_claim_is_released_once_its_worker_has_missed_two_probes_or_stalled_the_schedd():
    assert decide.addresses_in_question(ENDED) == {ADDRESS} and not decide.needs_the_queue(ENDED)
    assert decide.actions(replace(ENDED, closed={ADDRESS})) == []
    stalled = replace(ENDED, history=[*ENDED.history, (0, Heard(Sign.STALLED, ADDRESS))])
    assert decide.actions(DEAD) == decide.actions(replace(DEAD, queue=None)) == [Release({CLAIM.id})]
    assert decide.actions(stalled) == [Release({CLAIM.id})]


def test_a_claim_is_not_released_twice_or_from_under_another_job():
    assert decide.actions(replace(DEAD, history=[*DEAD.history, (1, Release({CLAIM.id}))])) == []
    assert decide.actions(replace(DEAD, queue=[QueuedJob("8.0", 11, claims=[replace(CLAIM, job="8.0")])])) == []


STALLING = [(40, Heard(Sign.STALLED, OTHER)), (0, Heard(Sign.STALLED, OTHER))]


@pytest.mark.parametrize(
    ("seen", "restarts"),
    [
        ({}, True),
        ({"history": STALLING[1:]}, False),
        ({"history": STALLING[:1]}, False),
        ({"history": [*STALLING, (2, RestartSchedd())]}, False),
        ({"queue": None}, False),
        ({"queue": [replace(JOB, universe=11)]}, False),
        ({"queue": [QueuedJob("9.0", 12)]}, False),
    ],
    ids=["stuck", "first stall", "cured", "just restarted", "no answer", "a parallel job runs", "a local job runs"],
)
def test_a_schedd_that_keeps_stalling_is_restarted_only_if_that_harms_no_job(seen, restarts):
    view = replace(RUNNING, **{"history": STALLING} | seen)
    assert decide.actions(view) == [RestartSchedd()] * restarts
    assert decide.actions(view, may_restart=False) == []


@pytest.mark.parametrize("is_late", [True, False])
def test_a_schedd_that_waits_for_lost_slots_is_restarted_once_the_lease_has_ended(is_late):
    view = View([(0, Heard(Sign.SLOT_MISSING))], queue=[QueuedJob("7.0", 11, is_past_its_lease=is_late)])
    assert decide.actions(view) == [RestartSchedd()] * is_late


def test_an_unfinished_parallel_job_runs_again_as_one():
    queue = [QueuedJob(job, 11, 4, is_unfinished=job != "8.0") for job in ("7.0", "7.10", "8.0")]
    assert decide.actions(View(queue=queue)) == [RunAgain("7")]


@pytest.mark.parametrize(("age", "status", "offered"), [(6, 1, True), (6, 2, False), (4, 1, False), (9, 1, False)])
def test_a_job_that_is_still_idle_five_seconds_after_its_match_was_dropped_is_offered_once(age, status, offered):
    view = View([(age, Heard(Sign.DROPPED, job="7.0"))], since_last=3, queue=[QueuedJob("7.0", status=status)])
    assert decide.actions(view) == [OfferAgain("7.0")] * offered


LISTED = View(pool=Pool(addresses={ADDRESS, OTHER, "<10.0.0.1:9618?sock=successor>"}), has_pool=True)


def failed(sign):
    return replace(LISTED, history=[(0, Heard(sign, addresses.identity("<10.0.0.1:9618?alias=w&sock=a>")))])


def test_a_worker_that_did_not_answer_a_claim_is_avoided_at_once_and_its_successor_is_not():
    assert decide.actions(failed(Sign.NO_CONTACT)) == [Avoid({ADDRESS})]


def test_a_worker_that_failed_a_claim_is_avoided_only_if_it_fails_a_ping_too():
    view = failed(Sign.CLAIM_FAILED)
    assert unreachable_workers.to_ping(view) == {ADDRESS}
    assert [decide.actions(replace(view, pinged={ADDRESS: fine})) for fine in (True, False)] == [[], [Avoid({ADDRESS})]]


def test_while_one_worker_is_avoided_all_are_probed_and_one_that_answers_is_used_again():
    view = replace(LISTED, avoided={ADDRESS})
    assert decide.addresses_in_question(view) == LISTED.pool.addresses
    assert decide.actions(replace(view, closed={ADDRESS, OTHER})) == [Avoid({ADDRESS, OTHER})]
    assert decide.actions(replace(view, pinged={ADDRESS: True})) == [Avoid(set())]
    assert decide.actions(replace(view, pool=Pool())) == [Avoid(set())]
    assert decide.actions(replace(view, pool=Pool(), has_pool=False)) == []
