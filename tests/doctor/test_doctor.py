"""Each diagnosis, with the fault caused for real. test_authentication.py and test_gpus.py have the rest."""

import re

import pytest

from tests.support.nodes import HELD, NODE, RUNNING
from tests.support.shell import wait_for

PARALLEL = "universe = parallel\nmachine_count = 2\nrequest_cpus = 2\n"


def test_jobs_that_cannot_run(pool):
    submit = pool.up(0)["submit"]
    assert "the pool has no workers" in submit.doctor() and "no workers" in pool["head"].doctor()
    pool.start("worker", "worker1", env={"MEMORY": "1Gi"}).wait_until_ready()

    # A job that only waits its turn is no fault.
    busy = submit.script("sleep 300", "request_cpus = 2", queue="queue 2").wait_for_start()
    assert RUNNING in busy.each("JobStatus")
    assert [node.doctor() for node in pool.nodes.values()] == ["No problems found."] * 3
    behind = f"job {busy.id}.1 fits a worker, and waits its turn behind the running jobs of user1"
    wait_for("the head to list the busy slot", lambda: submit.doctor(f"{busy.id}.1") == behind)

    def says(description, pattern):
        job = submit.script("true", description)
        assert submit.diagnosis(pattern).startswith(f"Problem: job {job.id}.0 ")
        assert pool["head"].diagnosis(pattern)
        job.remove()

    says("request_memory = 3G", "fits no slot: it requests 1 CPUs, 3072 MiB .* largest worker offers 2 CPUs, 1024 MiB")
    says("request_gpus = 1", "requests .* 1 GPUs, but .* 0 GPUs")
    says('requirements = OS_Image == "other"', 'its requirements include .*OS_Image == "other", which no worker meets')
    says(PARALLEL, "needs 2 nodes, but there are too few workers: they have room for 1")
    pool.start("worker", "worker2", env={"DEDICATED_SCHEDULER": "Elsewhere"}).wait_until_ready()
    says(PARALLEL, r"name another scheduler \(elsewhere\). Set DEDICATED_SCHEDULER=submit")
    busy.remove()
    held = submit.script("true", "transfer_output_files = never-written").wait_for_status(HELD)
    assert "is held: " in submit.diagnosis("never-written")
    assert "never-written" in submit.as_user(f"{NODE} doctor", check=False)  # who cannot read the queue's file
    assert submit.sh("/opt/htcondor/libexec/run-module entrypoint.commands.doctor") == ""  # as the cause of a lost link
    held.remove()
    assert submit.diagnosis("No problems found.")


@pytest.mark.outages
def test_nodes_that_share_a_name(pool):
    pool.up(1)
    pool.start("submit", "second", env={"SUBMIT_NAME": "second"}).wait_until_ready()
    assert pool["second"].script("echo shared").output() == "shared"
    assert sorted(pool["second"].as_user("condor_status -schedd -af Name").split()) == ["second@", "submit@"]
    assert pool["head"].doctor() == "No problems found."

    pool.start("submit", "twin")
    assert "two submit nodes have one name, submit" in pool["head"].diagnosis("one name")
    one, other = pool["worker1"], pool.start("worker", "namesake", options=["--hostname=worker1"])

    def hides(shown, hidden):
        return f"the worker at {shown.address} has this one's host name" in hidden.doctor()

    wait_for("either to be hidden", lambda: hides(one, other) or hides(other, one))  # the head shows the latest


@pytest.mark.outages
def test_each_cause_of_an_idle_job_beside_a_job_that_only_waits(pool):
    pool.base = "musl"
    licensed = pool.mount("/etc/condor/config.d/licences.conf", "MACHINE_RESOURCE_Licences = 1\n")
    picky = pool.mount("/etc/condor/config.d/start.conf", 'START = RequestCpus > 0 && TARGET.Team =?= "blue"\n')
    pool.start("worker", "worker1", options=[licensed], env={"NUM_CPUS": "1"})
    pool.start("worker", "bobs", env={"OWNER_ONLY": "bob"})
    pool.start("worker", "picky", options=[picky], env={"NUM_CPUS": "3"})
    submit = pool.up(0)["submit"]
    busy = submit.script("sleep 600", "request_licences = 1").wait_for_start()
    blue = submit.script("sleep 600", '+Team = "blue"\nrequest_cpus = 3').wait_for_start()

    def says(description):
        job = submit.script("true", description)
        said = submit.doctor(job.id)
        job.remove()
        return said.replace(f"job {job.id}.0 ", "")

    turn = "fits a worker, and waits its turn behind the running jobs of user1"
    assert says("request_licences = 1") == says('+Team = "blue"\nrequest_cpus = 3') == turn
    assert "TARGET.licences >= requestlicences, which no worker meets".lower() in says("request_licences = 2").lower()
    assert says("deferral_time = time() + 9000").startswith("waits for its deferral_time")
    assert says('requirements = (Machine == "a" || Machine == "worker1") && Memory > 0') == turn
    either = says('requirements = (Machine == "a && b" || Machine == "c") && Memory > 0')
    assert 'include Machine == "a && b" || Machine == "c", which no worker meets. Change that' in either
    assert "no worker that meets the rest of them" in says('requirements = Machine == "worker1"\nrequest_cpus = 2')
    assert "Workers start no containers" in says("requirements = HasDocker")
    refused = says("request_cpus = 3")
    assert 'picky starts a job only if TARGET.Team is "blue". Change the job, or START' in refused
    assert "Submit it as bob, or start a worker without that OWNER_ONLY" in says('requirements = Machine == "bobs"')

    assert submit.doctor(busy.id) == f"job {busy.id}.0 is running"
    blue.remove()
    busy.remove()
    pool["head"].sh("condor_drain slot1@worker1")
    wait_for("the drain", lambda: not pool["worker1"].ready())
    waiting = submit.script("hostname")
    said = submit.diagnosis("waits for worker worker1, which is draining")
    assert submit.script("hostname", '+Team = "blue"').output() == "picky"
    pool["head"].sh(re.search("condor_drain [^,]*", said)[0])
    assert waiting.output() == "worker1" and submit.doctor() == "No problems found."

    for job, complaint in (("99", "job 99 is not in the queue"), ("1 || true", "is not a job's id")):
        done = submit.run(NODE, "doctor", job)
        assert done.returncode == 1 and complaint in done.stderr


@pytest.mark.outages
def test_a_worker_in_trouble_is_blamed_and_its_jobs_are_not(pool):
    pool.base, trouble = "musl", "its disk is full. Free some space"
    submit = pool.up(0)["submit"]
    report = pool.mount(
        "/report", f"#!/bin/sh\necho 'WorkerTrouble = \"{trouble}\"'; echo - update:true; sleep 999", 0o755
    )
    worker = pool.start("worker", "worker1", options=[report], env={"_CONDOR_STARTD_CRON_GUARD_EXECUTABLE": "/report"})
    line = f"Problem: worker worker1 takes no jobs: {trouble}"
    assert submit.diagnosis("takes no jobs") == pool["head"].doctor() == worker.doctor() == line
    assert f"not ready: {trouble}" in worker.run(NODE, "ready").stderr
    fits, large = submit.script("true"), submit.script("true", "request_cpus = 3")
    assert "waits for worker worker1, which takes no jobs" in submit.doctor(fits.id)
    assert "fits no slot" in submit.doctor(large.id)


@pytest.mark.outages
def test_each_cause_of_a_hold_and_that_its_fix_works(pool):
    pool.base = "musl"
    submit = pool.up(1)["submit"]

    def says(job):
        said = submit.doctor(job.wait_for_status(HELD).id)
        return said.removeprefix(f"Problem: job {job.id}.0 is held: ")

    files = {"job.sh": "#!/bin/sh\ncat data\n", "data": "here"}
    job = submit.submit("executable = job.sh\nhold = true\ntransfer_input_files = data", files)
    assert says(job) == "submitted on hold at user's request. Let it run with condor_release"
    job.sh(f"mv data away; condor_release {job.id}")
    assert says(job) == f"its input {job.folder}/data is missing. Put it there, then condor_release"
    job.sh(f"mv away data; chmod 0 data; condor_release {job.id}")
    assert says(job).startswith(f"its owner may not read its input {job.folder}/data. Change that with chmod")
    job.sh(f"chmod 600 data; mv job.sh away; condor_release {job.id}")
    assert says(job).startswith(f"its input {job.folder}/job.sh is missing")
    job.sh(f"mv away job.sh; condor_release {job.id}")
    assert job.output() == "here"

    remap = 'transfer_output_files = made\ntransfer_output_remaps = "made = results/made"'
    job = submit.script("echo saved >made", f"hold = true\n{remap}")
    job.sh(f"mkdir -m 500 results; condor_release {job.id}")
    assert "results/made cannot be saved (Permission denied). Make that folder, and let" in says(job)
    job.sh(f"chmod 700 results; condor_release {job.id}")
    assert job.output("results/made") == "saved"

    job = submit.script("true", "transfer_output_files = never-written")
    assert says(job).startswith("it ended without writing its output never-written. See its error file")
    job = submit.submit("executable = /usr/bin/no-such-program\ntransfer_executable = false")
    assert re.search("no-such-program.*The worker lacks that program", says(job))
    job = submit.submit("executable = job.sh", {"job.sh": "#!/no/such/shell\n"})
    assert "the interpreter that it names" in says(job)
    job = submit.script("exit 3", "on_exit_hold = ExitCode != 0")
    assert says(job).endswith("Change OnExitHold with condor_qedit, then condor_release")
    job = submit.script("true", "request_cpus = 9")
    job.sh(f"condor_hold {job.id}")
    assert says(job) == "via condor_hold (by user user1). Let it run with condor_release"
    own = "It used 9 MB. Raise request_memory, then condor_release"
    assert says(submit.script("true", f'on_exit_hold = true\non_exit_hold_reason = "{own}"')) == own
