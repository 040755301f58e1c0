"""Invited workers, which reach one port of the pool, and which nothing in the pool can reach."""

import pytest

from tests.support import outsiders
from tests.support.images import image
from tests.support.nodes import IDLE, NODE, UNTIL_GO, parallel_hosts
from tests.support.sharing import Visitor
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.outages

ON_THE_GUEST = 'requirements = Machine == "guest"'


def test_a_guest_runs_what_can_work_there_and_can_do_no_more(pool):
    pool.base, shared = "musl", pool.owned_folder("data", 1500)
    pool.env |= {"SUBMIT_USER": "alice:1500", "SHARED_DIRS": "/data"}
    submit = outsiders.open_pool(pool, shares=[f"--volume={shared}:/data"])["submit"]
    guest = outsiders.start_guest(pool).wait_until_ready()
    assert submit.run("/opt/htcondor/libexec/busybox", "nc", "-w", "1", guest.address, "9618").returncode

    alice = Visitor(submit, "alice", 1500, shared, "/data")
    unfit = [alice.script("true", ON_THE_GUEST), submit.script("true", f"{ON_THE_GUEST}\n+DaskWorkerCores = 1")]
    unfit += [submit.script("true", f"{ON_THE_GUEST}\nuniverse = parallel\nmachine_count = 1")]
    body = f"cat data; cat /run/secrets/invitation/token || echo closed; {UNTIL_GO}"
    job = submit.submit(
        f"executable = job.sh\ntransfer_input_files = data\n{ON_THE_GUEST}",
        {"job.sh": f"#!/bin/sh\n{body}\n", "data": "brought\n"},
    ).wait_for_start()
    assert job.sh(f"condor_tail {job.id}").split() == ["brought", "closed"]
    job.sh(f"condor_ssh_to_job {job.id} touch /tmp/go")
    assert job.output().split() == ["brought", "closed", "guest"]
    assert [each.each("JobStatus") for each in unfit] == [[IDLE]] * 3
    submit.sh("condor_rm -all")
    assert parallel_hosts(submit, cpus=1) == ["worker1", "worker1"]

    assert guest.sh("ls /var/lib/htcondor/run/keys") == ""
    allowed = [
        level
        for level in ("READ", "ADVERTISE_STARTD", "ADVERTISE_SCHEDD", "WRITE", "DAEMON", "NEGOTIATOR", "ADMINISTRATOR")
        if guest.run("condor_ping", "-type", "collector", level).returncode == 0
    ]
    assert allowed == ["READ", "ADVERTISE_STARTD"]
    assert "AUTHENTICATE" in guest.run("env", f"_CONDOR_SCHEDD_HOST={outsiders.ADDRESS}", "condor_q").stderr
    pool["head"].sh("condor_drain slot1@guest")
    assert [node.doctor() for node in (submit, guest)] == ["No problems found."] * 2


def test_a_guests_job_outlives_a_restart_of_the_pool_at_other_addresses(pool):
    pool.base = "musl"
    submit, folder = outsiders.open_pool(pool, 0)["submit"], outsiders.invitation(pool)
    guest = outsiders.start_guest(pool, folder=folder).wait_until_ready()
    job = submit.script(UNTIL_GO).wait_for_start()
    pool.vacate("submit"), pool.vacate("head")

    # As after a reboot, they come in any order.
    late = outsiders.start_guest(pool, "late", folder)
    job.node = outsiders.start_submit(pool)
    for node in (late, job.node):
        node.wait_for_log("(Start|Sched)Log: ")
    outsiders.start_head(pool)
    wait_for("the job to be found", lambda: "Job reconnected" in job.read("log"), 90)
    guest.sh("touch /tmp/go")
    assert job.output(timeout=60) == "guest" and job.hosts() == ["guest"]
    for name in ("guest", "late"):
        assert job.node.script("hostname", f'requirements = Machine == "{name}"').output(timeout=90) == name

    job = job.node.script(UNTIL_GO, 'requirements = Machine == "late"')
    job.wait_for_start()
    docker("restart", pool["head"].container)
    wait_for("the job to be found", lambda: "Job reconnected" in job.read("log"), 90)
    docker("restart", "--time=0", late.container)
    job.wait_for_start(2)
    late.sh("touch /tmp/go")
    assert job.output() == "late" and "failed, and starts again" not in job.node.logs()


def test_a_guest_that_cannot_join_names_the_cause(pool):
    pool.base = "musl"
    outsiders.open_pool(pool, 0)

    def check(folder):
        options = [f"--network={pool.outside}", f"--label={pool.label}", f"--volume={folder}:/run/secrets/invitation"]
        return docker(
            "run", "--rm", *options, image("worker", "musl"), "sh", "-c", f"{NODE} check worker 2>&1; echo $?"
        )

    good = outsiders.invitation(pool)
    assert check(good) == "0"
    pool.remove("head")
    assert "does not answer as a pool" in check(good)
    pool.password_file.write_text("another-long-password\n")
    outsiders.start_head(pool).wait_until_ready()
    for folder, cause in (
        (good, "refuses this invitation, which is old"),
        (outsiders.invitation(pool, "way-in:9"), "the port at way-in:9 is closed"),
        (outsiders.invitation(pool, "way-out"), "way-out, does not resolve"),
        (pool.owned_folder("empty", 0), "Mount what `condorbox invite` wrote"),
    ):
        line, status = check(folder).splitlines()
        assert cause in line and status == "1"
