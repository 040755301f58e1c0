"""From the daemons' log lines, and from what HTCondor's tools print, to what a cycle knows."""

import os

import pytest

from entrypoint.condor import tools
from entrypoint.recovery import claim_secrets, look, signs
from entrypoint.recovery.state import Claim, Heard, Pool, QueuedJob, Sign, View
from entrypoint.supervisor.logs import Logs

ADDRESS = "<10.0.0.1:9618?addrs=10.0.0.1-9618&alias=w&noUDP&sock=startd_1>"
WORKER, ID = "10.0.0.1:9618/startd_1", f"{ADDRESS}#100#1#..."
CLAIMING = f"Failed to send REQUEST_CLAIM to startd slot1@w {ADDRESS} for user1"


@pytest.fixture
def hear(tmp_path, monkeypatch):
    monkeypatch.setattr(claim_secrets, "of_job", lambda job: [ID])
    collector = signs.Signs(logs := Logs(tmp_path))

    def hear(log, *lines):
        (tmp_path / log).write_text("".join(f"01/01/27 02:10:35 {line}\n" for line in lines))
        logs.finish()
        return [collector.heard.get() for _ in range(collector.heard.qsize())]

    hear.signs = collector
    return hear


@pytest.mark.parametrize(
    ("line", "heard"),
    [
        (f"ERROR in releaseClaim(): canot connect to startd {ADDRESS}", [Heard(Sign.STALLED, ADDRESS)]),
        (f"Match record (slot1_1@w {ADDRESS} for user1, 12.3) deleted", [Heard(Sign.DROPPED, job="12.3")]),
        (f"{CLAIMING}: CEDAR:6001:Failed to connect", [Heard(Sign.NO_CONTACT, WORKER)]),
        (f"{CLAIMING}: SECMAN:2007:Failed to end classad message.", [Heard(Sign.CLAIM_FAILED, WORKER)]),
        (f"Timed out requesting claim slot1@w {ADDRESS} for user1 after", [Heard(Sign.NO_CONTACT, WORKER)]),
        (f"Failed to send RELEASE_CLAIM to startd slot1@w {ADDRESS} for user1: CEDAR:6001", []),
    ],
)
def test_the_schedds_signs(hear, line, heard):
    assert hear("SchedLog", f"(pid:28) {line}") == heard


def test_the_shadows_signs(hear, monkeypatch):
    heard = hear(
        "ShadowLog",
        "Initializing a PARALLEL shadow for job 2.0",
        "(1.0) (64): Sending DEACTIVATE_CLAIM_JOB_DONE to startd",
        "(1.0) (64>65): File transfer completed successfully.",
        "(3.0) (64): locateStarter(): Failed to connect to startd",
        "(3.0) (64): Job 3.0 going into Hold state: Reconnect FAILED, said its user",
        "(4.0) (66): Reconnect FAILED: Job not found at execution machine",
        *["(2.0) (70): Sending DEACTIVATE_CLAIM_FORCIBLY to startd"] * 2,
    )
    assert heard == [Heard(Sign.SILENT, "64", "3.0"), Heard(Sign.GAVE_UP, "66", "4.0"), Heard(Sign.ENDING, ID, "2.0")]
    monkeypatch.setattr(signs.processes, "find", lambda _: [64, 70, os.getpid()])
    assert hear.signs.shadows() == {"3.0": 64, "2.0": 70}


def seen(monkeypatch, **printed):
    def run(tool, *_, **__):
        return tools.Reply(tool in printed, "\n".join(map("\t".join, printed.get(tool, ()))), "")

    monkeypatch.setattr(tools, "run", run)
    return look.at(View(queue=None), None)


def test_attributes_that_a_user_has_spoilt_hide_no_other_job(monkeypatch):
    sound = ["7", "1", "11", "2", '"slot1@w"', f'"{ID}"', "undefined", "undefined", "2", '"a,"', "false", "true"]
    spoilt = ["8", "0", "5", "2", '"a b"', '"<x>#y#"', "{ 1 }", "[" * 9999, '"many"', "3", '"yes"', "error"]
    assert seen(monkeypatch, condor_q=[spoilt, ["half a line"], sound]).queue == [
        QueuedJob("8.0", 5, 2, [], []),
        QueuedJob("7.1", 11, 2, [Claim("7.0", "slot1@w", ID)], [], 2, "a,", False, True),
    ]


def test_the_pool_has_each_workers_latest_start_and_no_address_that_is_unfit_for_config(monkeypatch):
    ads = [
        ['"Machine"', '"slot1@w"', f'"{ADDRESS}"', "200", "undefined"],
        ['"Machine"', '"slot2@w"', '"<$(X)>"', "100", "undefined"],
        ['"Machine"', '"slot1@odd"', '"<10.0.0.3:1>"', '"soon"', "undefined"],
        ['"DaemonMaster"', '"w"', f'"{ADDRESS}"', "199", "undefined"],
        ['"DaemonMaster"', '"gone:@v"', '"<10.0.0.2:9618>"', "150", '"@v"'],
    ]
    view = seen(monkeypatch, condor_status=ads)
    assert view.pool == Pool({ADDRESS}, {"w": 200}, {"10.0.0.1:9618": 199}, {"@v": 150})
    assert view.has_pool and view.queue is None
