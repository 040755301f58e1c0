"""Containers that come and go under running jobs. tests/soak has the longest outages."""

import pytest

from tests.support import soak
from tests.support.nodes import NODE, SCHEDD, UNTIL_GO
from tests.support.shell import docker, wait_for

PARALLEL = """
    universe = parallel
    machine_count = 2
    request_cpus = 2
    output = out.$(Node)
    +ParallelShutdownPolicy = "WAIT_FOR_ALL"
    """


@pytest.mark.outages
def test_the_head_starts_last_and_then_it_and_submit_move(pool):
    volume = pool.volume("queue")
    submit = pool.start("submit", options=[volume])
    workers = [pool.start("worker", name, env={"NUM_CPUS": "3"}) for name in ("worker1", "worker2")]
    workers[1].wait_for_log("cannot join the pool: the head's name")
    assert submit.run(NODE, "alive").returncode == 0 and not submit.ready()
    pool.up()
    parallel = submit.script(UNTIL_GO, PARALLEL).wait_for_start(2)
    batch = submit.script(UNTIL_GO).wait_for_start()

    before = pool.vacate("head")
    assert pool.start("head").address != before
    assert pool.wait()["submit"].script("echo meanwhile").output() == "meanwhile"

    before = pool.vacate("submit")
    batch.node = parallel.node = pool.start("submit", options=[volume]).wait_until_ready()
    assert batch.node.address != before
    wait_for("the batch job to be found", lambda: "reconnected" in batch.read("log"))
    parallel.wait_for_start(4)  # HTCondor cannot reconnect to it
    for worker in workers:
        worker.sh("touch /tmp/go")
    assert batch.output().startswith("worker") and len(batch.hosts()) == 1
    assert sorted(parallel.output("out.*").split()) == ["worker1", "worker2"]


@pytest.mark.outages
@pytest.mark.parametrize("vacate", ["condor_vacate -all", "condor_vacate -all -fast", "condor_vacate_job -all"])
def test_a_job_that_is_vacated_just_as_it_ends_keeps_its_output(pool, vacate):
    job, worker = pool.up(1)["submit"].script(UNTIL_GO).wait_for_start(), pool["worker1"]
    worker.freeze_supervisor()  # so that the starter stays in our hook
    worker.sh("touch /tmp/go")
    wait_for("the hook", lambda: "About to exec Post" in worker.sh("cat /var/lib/htcondor/log/StarterLog"))
    pool["submit" if "job" in vacate else "head"].sh(vacate)
    wait_for("its starter to hear", lambda: " all jobs." in worker.sh("cat /var/lib/htcondor/log/StarterLog"))
    worker.thaw_supervisor()
    assert job.output() == "worker1" and len(job.hosts()) == 2


@pytest.mark.outages
def test_a_parallel_job_runs_again_when_its_first_nodes_worker_is_stopped(pool):
    job = pool.up()["submit"].script(UNTIL_GO, PARALLEL.partition("+")[0]).wait_for_start(2)
    first = job.each("RemoteHosts")[0].split(",")[0].partition("@")[2]
    (other,) = {"worker1", "worker2"} - {first}
    assert pool[first].stop() == 0
    pool.start("worker", "worker3")
    job.wait_for_start(4)
    for name in (other, "worker3"):
        pool[name].sh("touch /tmp/go")
    assert job.output("out.0") in (other, "worker3")


@pytest.mark.outages
def test_a_parallel_job_runs_again_when_its_worker_went_while_the_schedd_was_down(pool):
    submit = pool.up(1)["submit"]
    job = submit.script(UNTIL_GO, "universe = parallel\nmachine_count = 1\njob_lease_duration = 55").wait_for_start()
    submit.sh(f"kill -STOP {SCHEDD}")
    pool.remove("worker1")
    pool["head"].sh("kill -9 $(pidof condor_collector)")  # so that it forgets the worker at once
    submit.sh(f"kill -9 {SCHEDD}")
    submit.wait_for_log("couldn't find machine")
    pool.start("worker", "worker2").sh("touch /tmp/go")
    assert job.output() == "worker2"


@pytest.mark.outages
@pytest.mark.parametrize("fault", ["killed", "cut off"])
def test_a_lost_worker_is_forgotten_and_its_job_runs_again(pool, fault):
    pool.env |= {"JOB_LEASE_SECONDS": "20", "_CONDOR_ClassAdLifetime": "20", "_CONDOR_UPDATE_INTERVAL": "5"}
    pool.env["_CONDOR_TCP_KEEPALIVE_INTERVAL"] = "5"
    job = pool.up(1)["submit"].script(UNTIL_GO).wait_for_start()
    if fault == "killed":
        pool.remove("worker1")
    else:
        docker("network", "disconnect", pool.network, pool["worker1"].container)
    pool.start("worker", "worker2").sh("touch /tmp/go")
    assert job.output() == "worker2"
    wait_for("its slots to go", lambda: pool["head"].workers() == ["worker2"])


def test_a_killed_daemon_returns_but_a_killed_master_ends_the_container(pool):
    job = pool.up()["submit"].script(UNTIL_GO).wait_for_start()
    host = job.each("RemoteHost")[0].partition("@")[2]
    (other,) = {"worker1", "worker2"} - {host}
    waiting = pool["submit"].script("hostname", PARALLEL)
    for name, daemon in (("head", "collector"), ("head", "negotiator"), ("submit", "schedd"), (other, "startd")):
        pool[name].sh(f"kill -9 $(pidof condor_{daemon})")
    pool.wait()[host].sh("touch /tmp/go")
    assert job.output() == host and job.hosts() == [host]
    assert sorted(waiting.output("out.*").split()) == ["worker1", "worker2"]
    pool[other].sh("kill -9 $(pidof condor_master)", check=False)
    assert pool[other].exit_code() == 1


@pytest.mark.outages
def test_a_job_is_found_again_though_the_schedd_stored_no_renewal_of_its_lease(pool):
    submit = pool.up(1)["submit"]
    job = submit.script(UNTIL_GO, "job_lease_duration = 30").wait_for_start()
    stored = "awk '$3 == \"LastJobLeaseRenewal\" {at = $4} END {print at}' /var/lib/htcondor/spool/job_queue.log"
    put_off = f"kill -HUP {SCHEDD}; echo $(($(date +%s) - $({stored})))"
    wait_for("the stored renewal to be a lease old", lambda: int(submit.sh(put_off)) > 30, pause=2)
    submit.sh(f"kill -9 {SCHEDD}")
    wait_for("its next event", lambda: "reconnected" in job.read("log") or len(job.hosts()) > 1)
    pool["worker1"].sh("touch /tmp/go")
    assert job.output() == "worker1" and job.hosts() == ["worker1"]


def test_a_reconfig_does_not_kill_a_schedd_that_is_starting(pool):
    queue, libexec = "/var/lib/htcondor/spool/job_queue.log", "/opt/htcondor/libexec"
    start = f"mkdir -p $(dirname {queue}); mkfifo {queue}; {libexec}/start-schedd -version &"
    script = f"{start} exec 3>{queue}; kill -HUP $!; exec 3>&-; wait $!"  # the script waits for the queue's end
    assert "$CondorVersion" in pool.once("-c", script, options=["--entrypoint=sh"], role="submit").stdout


@pytest.mark.outages
def test_a_dag_outlives_a_killed_schedd(pool):
    submit = pool.up(1)["submit"]
    job = submit.script(UNTIL_GO, "output = $(JOB:plain).out")
    job.sh("printf 'JOB A job.sub\\nJOB B job.sub\\nPARENT A CHILD B\\n' >two.dag; condor_submit_dag two.dag")
    wait_for("the plain job and node A to start", lambda: job.read("log").count("Job executing") == 2)
    submit.sh(f"kill -9 {SCHEDD}")
    wait_for("both to be found", lambda: job.read("log").count("Job reconnected") == 2)
    pool["worker1"].sh("touch /tmp/go")
    job.sh("condor_wait -wait 90 two.dag.dagman.log")
    assert job.read("B.out") == "worker1" and job.read("log").count("Job executing") == 3
    assert job.read("two.dag.dagman.out").count("EXITING WITH STATUS") == 1


@pytest.mark.outages
def test_a_job_outlives_a_schedd_that_is_dead_when_its_shadow_first_looks(pool):
    pool.start("submit", env={"_CONDOR_MASTER_SCHEDD_BACKOFF_CONSTANT": "15"})  # so it is still dead by then
    submit = pool.up(1)["submit"]
    job = submit.script(UNTIL_GO).wait_for_start()
    wait_for("its shadow to be 8 s old", lambda: job.each("time() - ShadowBday >= 8") == ["true"])
    submit.sh(f"kill -9 {SCHEDD}")
    wait_for("a new shadow to look for it", lambda: "reconnect" in job.read("log").partition("disconnected")[2])
    pool["worker1"].sh("touch /tmp/go")
    assert (job.output(), job.hosts()) == ("worker1", ["worker1"])


@pytest.mark.outages
def test_the_queues_volume_fills_up_and_is_freed(pool):
    submit = pool.start("submit", options=[soak.small_volume(pool, "queue")])
    # If the schedd dies just as it holds a job, that job's starter keeps its slot for a lease.
    jobs = pool.up(1)["submit"].script(UNTIL_GO, "job_lease_duration = 90\noutput = out.$(Process)", queue="queue 3")
    jobs.wait_for_start(2)
    soak.fill(submit)
    pool["worker1"].sh("touch /tmp/go")
    wait_for("the jobs to end", lambda: not pool["worker1"].sh("pgrep -f 'sleep 0[.]3'", check=False))
    assert submit.diagnosis("the volume at /var/lib/htcondor is full")
    submit.sh(
        "dd if=/dev/zero of=/var/lib/htcondor/filler bs=64k oflag=append 2>/dev/null || true; condor_reconfig",
        check=False,
    )
    wait_for(
        "trouble",
        lambda: "No space left" in submit.logs() or "is full" in submit.logs() or "status 44" in submit.logs(),
    )
    soak.free(submit)
    submit.wait_until_ready()
    assert jobs.output("out.*").split() == ["worker1"] * 3


@pytest.mark.outages
def test_a_short_soak(pool):
    soak.Soak(pool, seed=7).run(100, rounds=1).assert_no_honest_job_was_harmed()
