"""Parallel jobs get their turn, and no fault elsewhere disturbs them."""

import pytest

from tests.support.nodes import IDLE, UNTIL_GO
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.outages


def nodes(count, cpus=1):
    policy = '+ParallelShutdownPolicy = "WAIT_FOR_ALL"'
    return f"universe = parallel\nmachine_count = {count}\nrequest_cpus = {cpus}\noutput = out.$(Node)\n{policy}\n"


def sleepers(worker):
    return set(worker.sh("pgrep -f '^sleep 9999'", check=False).split())


def reserved(submit):
    return "SLOT.Machine" in submit.sh("condor_config_val START_VANILLA_UNIVERSE", check=False)


def test_a_parallel_job_starts_once_the_jobs_before_it_have_ended(pool):
    submit = pool.up()["submit"]
    never = submit.script("true", nodes(3, cpus=2))
    first = submit.script(UNTIL_GO).wait_for_start()  # so one that can never fit keeps nothing idle
    stream = submit.script("sleep $((2 + $1 % 3))", "arguments = $(Process)", queue="queue 300").wait_for_start(3)
    parallel = submit.script("hostname", nodes(4))
    wait_for("the others to end", lambda: reserved(submit) and set(stream.each("JobStatus")) == {IDLE})
    started = len(stream.hosts())
    for name in ("worker1", "worker2"):
        pool[name].sh("touch /tmp/go")
    assert sorted(parallel.output("out.*").split()) == ["worker1", "worker1", "worker2", "worker2"]
    (began,) = parallel.history("JobStartDate")
    assert (
        len(stream.sh(f"condor_history {stream.id} -constraint 'JobStartDate < {began}' -af ProcId").split()) == started
    )
    stream.wait_for_start(started + 4)
    assert first.wait().hosts() and never.each("JobStatus") == [IDLE]


def test_batch_jobs_have_what_the_parallel_job_does_not_need(pool):
    pool.start("worker", "large", env={"NUM_CPUS": "4", "MEMORY": "1024"})
    submit = pool.up(0)["submit"]
    submit.script(UNTIL_GO, "request_memory = 512").wait_for_start()
    pool.start("worker", "small", env={"MEMORY": "512"}).wait_until_ready()
    parallel = submit.script("hostname", nodes(1) + "request_memory = 1024")
    wait_for("its reservation", lambda: reserved(submit))
    there = submit.script("hostname", 'requirements = Machine == "large"')
    assert submit.script("hostname").output() == "small" and there.each("JobStatus") == [IDLE]
    pool["large"].sh("touch /tmp/go")
    assert parallel.output("out.0") == there.output() == "large"
    assert int(parallel.history("JobStartDate")[0]) <= int(there.history("JobStartDate")[0])


def healthy_and_doomed(pool, doomed_body):
    """Two parallel jobs, each with a worker of its own."""
    submit = pool.up()["submit"]
    healthy = submit.script(UNTIL_GO, nodes(2) + 'requirements = Machine == "worker1"').wait_for_start(2)
    doomed = submit.script(doomed_body, nodes(2)).wait_for_start(2)
    return submit, healthy, doomed


def assert_undisturbed(pool, healthy):
    pool["worker1"].sh("touch /tmp/go")
    assert healthy.output("out.*").split() == healthy.hosts() == ["worker1", "worker1"]
    assert "restarting the schedd" not in pool["submit"].logs()


def test_the_queue_answers_when_a_worker_with_a_parallel_claim_is_killed(pool):
    """The schedd logs each call that it waits in vain for, and answers nobody meanwhile. `make bench` times it."""
    submit, healthy, doomed = healthy_and_doomed(pool, UNTIL_GO)
    pool.remove("worker2")
    submit.wait_for_log(f"Got RELEASE_CLAIM from <{submit.address}:")
    pool.start("worker", "worker3").sh("touch /tmp/go")
    assert doomed.output("out.*").split() == ["worker3", "worker3"]
    assert "ERROR in releaseClaim" not in submit.logs().rpartition(f"Got RELEASE_CLAIM from <{submit.address}:")[2]
    assert_undisturbed(pool, healthy)


def test_a_parallel_job_carries_on_when_the_head_restarts_beside_a_lost_claim(pool):
    pool.env["_CONDOR_UNUSED_CLAIM_TIMEOUT"] = "15"  # so that the claims are still held when their worker goes
    submit, healthy, finished = healthy_and_doomed(pool, "true")
    finished.wait()
    pool.remove("worker2")
    submit.wait_for_log("Got RELEASE_CLAIM")
    docker("restart", "--time=0", pool["head"].container)
    # What the schedd says of a claim that it cannot give back, or of a slot that the new head does not list yet.
    symptom = "Dedicated Scheduler:: couldn't find machine slot1_1@worker1 to reconnect to"
    submit.sh(f'echo "{symptom}" >>/var/lib/htcondor/log/SchedLog')
    pool.wait().start("worker", "worker3")
    assert submit.script("hostname", nodes(2)).output("out.*").split() == ["worker3", "worker3"]
    assert_undisturbed(pool, healthy)


def test_a_parallel_job_runs_again_when_a_later_nodes_worker_is_stopped(pool):
    job = pool.up()["submit"].script(UNTIL_GO, nodes(2, cpus=2)).wait_for_start(2)
    first, later = (slot.partition("@")[2] for slot in job.each("RemoteHosts")[0].split(","))
    assert pool[later].stop() == 0
    pool.start("worker", "worker3")
    job.wait_for_start(4)
    for name in (first, "worker3"):
        pool[name].sh("touch /tmp/go")
    assert sorted(job.output("out.*").split()) == [first, "worker3"]


def test_a_parallel_job_never_runs_twice_at_once_when_the_submit_nodes_machine_dies(pool):
    volume = pool.volume("queue")
    pool.start("submit", options=[volume])
    worker = pool.up(1, env={"NUM_CPUS": "4"})["worker1"]
    job = pool["submit"].script("exec sleep 9999", nodes(2)).wait_for_start(2)
    first_run = set(wait_for("both nodes", lambda: len(pids := sleepers(worker)) == 2 and pids))
    docker("network", "disconnect", pool.network, pool["submit"].container)  # so that the worker hears nothing
    pool.remove("submit")
    job.node = pool.start("submit", options=[volume])
    running = wait_for("the second run", lambda: (pids := sleepers(worker)) - first_run and pids, 200)
    assert running.isdisjoint(first_run)


@pytest.mark.parametrize("node", [0, 1])
def test_a_parallel_job_runs_again_when_one_node_is_vacated(pool, node):
    job = pool.up()["submit"].script(UNTIL_GO, nodes(2, cpus=2)).wait_for_start(2)
    pool["head"].sh(f"condor_vacate {job.each('RemoteHosts')[0].split(',')[node]}")
    job.wait_for_start(4)
    for name in ("worker1", "worker2"):
        pool[name].sh("touch /tmp/go")
    assert sorted(job.output("out.*").split()) == ["worker1", "worker2"] and len(job.hosts()) == 4


@pytest.mark.parametrize("queue", ["machine_count = 2\nqueue", "machine_count = 1\nqueue 2"])
def test_a_parallel_job_runs_again_when_it_loses_a_node_after_node_0_has_ended(pool, queue):
    job = pool.up()["submit"].script(UNTIL_GO, nodes(2, cpus=2), queue=queue).wait_for_start(2)
    first = pool[job.each("RemoteHost")[0].partition("@")[2]]
    first.sh("touch /tmp/go")
    wait_for("node 0 to end", lambda: "Node 0 terminated" in job.read("*log"))
    pool.remove("worker2" if first.name == "worker1" else "worker1")
    pool.start("worker", "worker3").sh("touch /tmp/go")
    assert sorted(job.output("out.*").split()) == [first.name, "worker3"]
    assert len(job.hosts()) == 4 and job.read("*log").count("Job terminated") == 1


def test_a_parallel_job_never_runs_with_too_few_nodes(pool):
    submit = pool.up()["submit"]
    job = submit.script(UNTIL_GO, nodes(2, cpus=2) + "hold = true")
    started = "grep -qs 'a PARALLEL shadow' /var/lib/htcondor/log/ShadowLog"
    submit.sh(f"condor_release {job.id}; until {started}; do :; done; kill -STOP $(pidof condor_shadow)")
    pool["head"].sh(f"condor_vacate {job.each('RemoteHosts')[0].split(',')[1]}")
    submit.wait_for_log("Got RELEASE_CLAIM")
    submit.sh("kill -CONT $(pidof condor_shadow)")
    submit.wait_for_log("it lost a slot as it started")
    for name in ("worker1", "worker2"):
        pool[name].sh("touch /tmp/go")
    assert sorted(job.output("out.*").split()) == ["worker1", "worker2"]
    assert len(submit.script("hostname", nodes(1)).wait().hosts()) == 1  # one node is enough for this one


def test_a_starter_that_cannot_signal_its_node_frees_the_slot(pool):
    """In use, the signal fails because the node has just ended. One that does not exist fails with no race."""
    submit = pool.up()["submit"]
    job = submit.script(UNTIL_GO, "universe = parallel\nmachine_count = 2\nrequest_cpus = 2\n+KillSig = 99")
    first, later = (pool[slot.partition("@")[2]] for slot in job.wait_for_start(2).each("RemoteHosts")[0].split(","))
    wait_for("the later node", lambda: later.sh("pidof sleep", check=False))
    starter = later.sh("pidof condor_starter")
    later.sh(f"kill {starter}")
    wait_for("the fault", lambda: int(later.sh("cat /var/lib/htcondor/log/StarterLog* | grep -c escalat || :")) > 999)
    assert "killing starter" not in later.logs()
    for worker in (later, first):
        worker.sh("touch /tmp/go")
    later.wait_for_log(f"killing starter {starter}")
    job.wait()
    assert submit.script("hostname", f'request_cpus = 2\nrequirements = Machine == "{later.name}"').output(timeout=90)
