"""Which job the guard takes for the cause, and what it clears away."""

import os
from dataclasses import replace
from pathlib import Path

from entrypoint.guard import kills, leftovers, verdicts
from entrypoint.guard.gauges import Gauge
from entrypoint.guard.jobs import RunningJob
from entrypoint.system.limits import MIB

ROOMY, SHORT = Gauge(900 * MIB, 32 * MIB), Gauge(MIB, 32 * MIB)
SLOT, OTHER_SLOT, PERSON = 50001, 50002, 1201


def job(name, memory, **changes):
    plain = RunningJob(
        1, Path(), SLOT, name, "1.0", name, False, False, memory * MIB, True, 1.5, 1000 * MIB, 100 * MIB, 480
    )
    return replace(plain, **changes)


def blamed(judge, gauge, *uses):
    verdict = judge({each: used * MIB for each, used in uses}, gauge)
    return verdict and verdict.job.slot


def test_memory_is_judged_against_a_request_that_somebody_chose():
    assert blamed(verdicts.on_memory, ROOMY, (job("a", 200), 290), (job("b", 128, chose_memory=False), 700)) is None
    assert blamed(verdicts.on_memory, ROOMY, (job("a", 200), 310)) == "a"


def test_a_job_that_surges_is_the_cause_as_soon_as_it_is_past_its_request():
    steady, surging = job("steady", 640), job("surging", 256)

    def judge(uses, gauge):
        return verdicts.on_memory(uses, gauge, [surging])

    assert blamed(judge, SHORT, (steady, 650), (surging, 258)) == "surging"
    assert blamed(judge, SHORT, (steady, 650), (surging, 250)) is None
    assert blamed(judge, ROOMY, (surging, 258)) is None


def test_a_shortage_is_laid_on_the_job_furthest_past_its_request_or_on_none():
    assert blamed(verdicts.on_memory, SHORT, (job("large", 640), 680), (job("greedy", 256), 320)) == "greedy"
    assert blamed(verdicts.on_memory, SHORT, (job("large", 640), 650), (job("small", 256), 256)) is None
    assert blamed(verdicts.on_memory, SHORT, (job("a", 128), 150), (job("b", 128), 148)) == "a"
    assert blamed(verdicts.on_disk, SHORT, (job("a", 1), 110), (job("b", 1), 90)) is None
    assert blamed(verdicts.on_disk, SHORT, (job("a", 1), 110), (job("b", 1), 140)) == "b"


def test_one_node_may_use_what_its_jobs_other_nodes_on_that_worker_asked_for():
    first, second = job("a", 200, team="mpi"), job("b", 200, team="mpi")
    assert blamed(verdicts.on_memory, ROOMY, (first, 500), (second, 5)) is None
    assert blamed(verdicts.on_memory, ROOMY, (first, 500), (replace(second, team="other"), 5)) == "a"


def test_a_job_with_no_request_gets_more_until_it_has_the_whole_worker():
    def reason(slot, used):
        return verdicts.out_of_memory(job("a", slot, chose_memory=False), used * MIB).reason

    assert reason(128, 300).endswith("runs again with 600 MiB") and reason(600, 700).endswith("again with 1000 MiB")
    assert "larger worker" in reason(1000, 990) and "larger worker" in reason(128, 1010)


def test_no_job_is_blamed_for_a_limit_of_processes_that_is_too_low_for_all():
    uses = {job(name, 1): 20 for name in "abcd"}
    assert verdicts.on_tasks(uses, 100) is None
    assert verdicts.on_tasks(uses | {job("bomb", 1): 200}, 300).job.slot == "bomb"


def test_only_what_ended_jobs_left_is_removed(tmp_path):
    def make(name, uid, mode=None):
        path = tmp_path / name
        path.mkdir() if mode else path.touch()
        path.chmod(mode or 0o600)
        os.chown(path, uid, uid)

    make("tmp", 0, 0o1777)
    make("elsewhere", SLOT, 0o777)
    make("elsewhere/result", SLOT)
    make("tmp/before", PERSON)
    place = leftovers.Place.at(tmp_path / "tmp")
    for name, uid, mode in (("common", SLOT, 0o777), ("tree", SLOT, 0o700), ("share", SLOT, 0o777)):
        make(f"tmp/{name}", uid, mode)
        make(f"tmp/{name}/ended", SLOT)
    make("tmp/common/running", OTHER_SLOT)
    make("tmp/after", PERSON)
    (tmp_path / "tmp/link").symlink_to(tmp_path / "elsewhere")
    leftovers.remove([place], [SLOT], [PERSON], [tmp_path / "tmp/share"], careful=True)
    left = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if not path.is_dir())
    assert left == ["elsewhere/result", "tmp/before", "tmp/common/running", "tmp/share/ended"]


def test_the_kernels_victim_is_the_large_process_that_is_missing_or_else_any_that_is():
    def victims(*changes):
        now = before | {jobs[name]: kills.Census(sizes, reaped) for name, sizes, reaped in changes}
        return {each.slot for each in kills.victims(before, now, 1)}

    jobs = {name: job(name, 700) for name in ("large", "looping", "still")}
    sizes = {"large": {1: MIB, 2: 600 * MIB}, "looping": {3: MIB, 4: MIB}, "still": {5: 100 * MIB}}
    before = {jobs[name]: kills.Census(each, 0) for name, each in sizes.items()}
    loop = ("looping", {3: MIB, 6: MIB}, 80)
    assert victims() == set()
    assert victims(loop, ("large", {1: MIB}, 9000)) == victims(loop, ("large", {1: MIB, 2: 0}, 0)) == {"large"}
    assert victims(("still", sizes["still"], 300)) == {"still"}  # its child came and went between two looks
