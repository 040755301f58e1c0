"""Reading, holding and repairing a queue's file."""

import pytest

from entrypoint.backup import holds, repair
from entrypoint.condor import queue_log

START = "107 1 CreationTimestamp 1\n101 0.0 Job Machine\n103 0.0 NextClusterNum 4\n"


def job(number, status, more=""):
    shared = ('Owner "a"', 'User "a@b"', "JobUniverse 5", 'Cmd "c"', 'Iwd "/"', f"ClusterId {number}")
    own = ("ProcId 0", f"JobStatus {status}", f'GlobalJobId "submit#{number}.0#7"', *filter(None, more.split("\n")))
    lines = [f"101 0{number}.-1 Job Machine", *(f"103 0{number}.-1 {each}" for each in shared)]
    lines += [f"101 {number}.0 Job Machine", *(f"103 {number}.0 {each}" for each in own)]
    return "\n".join(["105 ", *lines, "106 \n"])


@pytest.fixture
def log(tmp_path):
    (spool := tmp_path / "spool").mkdir()
    (spool / "spool_version").write_text("current_spool_version 1\n")
    return spool / "job_queue.log"


def values(log, name):
    ads = queue_log.replay(queue_log.committed(log), {name.encode()})
    return {key.decode(): ad[name.encode()].decode() for key, ad in ads.items() if ad}


@pytest.mark.parametrize("tail", ["", "105 \n103 1.0 JobStatus 4\n", "103 1.0 JobSta", "\0" * 512])
def test_what_a_crash_leaves_is_no_damage_and_does_not_count(log, tail):
    log.write_text(START + job(1, 2) + tail)
    assert queue_log.damage(log) is None and values(log, "jobstatus") == {"1.0": "2"}


def test_zeros_anywhere_before_the_last_line_are_damage(log):
    whole = START + job(1, 1) + job(2, 1)
    for at in range(0, len(whole) - 21, 7):
        log.write_text(whole[:at] + "\0" * 20 + whole[at + 20 :])
        assert queue_log.damage(log), at


def test_only_a_queue_that_has_begun_can_be_missing(log):
    assert "missing" in queue_log.damage(log)
    log.with_name("spool_version").unlink()
    assert queue_log.damage(log) is None


def test_jobs_that_could_start_are_held_and_lose_their_claims(log):
    jobs = job(1, 2, 'ClaimId "secret"') + job(2, 5, "HoldReasonCode 34") + job(3, 3) + job(4, 4)
    log.write_text(START + jobs + job(5, 4, "Unfinished JobStatus == 4") + job(6, 1) + "102 6.0\n")
    assert holds.rewrite(log, log, queue_log.replay(queue_log.committed(log), holds.ATTRIBUTES), "why") == 2
    assert values(log, "jobstatus") == {"1.0": "5", "2.0": "5", "3.0": "3", "4.0": "4", "5.0": "5"}
    assert values(log, "holdreasoncode") == {"1.0": "1", "2.0": "34", "5.0": "1"}
    assert "secret" not in log.read_text() and queue_log.damage(log) is None


def test_a_repair_runs_no_ended_job_again_and_uses_no_number_twice(log):
    log.write_text("")
    log.with_name("job_queue.log.1").write_text(START + job(1, 2) + job(2, 2) + job(3, 1).replace("Owner", "Other"))
    log.with_name("history").write_text('GlobalJobId = "submit#1.0#7"\nGlobalJobId = "submit#5000.0#9"\n')
    assert "back as it was" in " ".join(repair.from_the_file(log, spares_running_jobs=True))
    assert values(log, "jobstatus") == {"2.0": "5"} and int(values(log, "nextclusternum")["0.0"]) > 5000
