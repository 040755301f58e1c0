"""A worker that goes: its jobs run again as soon as that is safe, and no sooner."""

import pytest

from tests.support.nodes import HELD, IDLE, NODE, RUNNING, UNTIL_GO
from tests.support.pools import NON_ROOT
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.outages


def test_a_stopped_worker_hands_back_sixty_four_busy_jobs(pool):
    worker = pool.start("worker", env={"NUM_CPUS": "64"}, options=["--cpus=0.5"])
    jobs = pool.up(0)["submit"].script("while :; do :; done", 'transfer_output_files = ""', queue="queue 64")
    jobs.wait_for_start(64)
    worker.stop()
    jobs.wait_for_status(*[IDLE] * 64, timeout=60)


def test_a_job_that_the_guard_has_stopped_is_not_lost_when_its_worker_stops_too(pool):
    """The startd looks too seldom to hold it first."""
    worker = pool.start("worker", env={"DRAIN_SECONDS": "600", "_CONDOR_POLLING_INTERVAL": "600"})
    code = "while not os.path.exists('/tmp/go'): time.sleep(0.1)\nblock = b'x' * (400 << 20); time.sleep(300)"
    job = pool.up(0)["submit"].python(code, "request_memory = 128").wait_for_start()
    docker("kill", "--signal=TERM", worker.container)
    worker.wait_for_log("StartLog.* peaceful shutdown")
    worker.sh("touch /tmp/go")
    worker.wait_for_log("stopping job")
    assert worker.stop() == 0
    wait_for("its requeue", lambda: job.each("JobStatus") in ([IDLE], [HELD]), 60)


def test_a_worker_that_stops_while_the_submit_node_is_away_leaves_word(pool):
    volume = pool.volume("queue")
    pool.start("submit", options=[volume])
    job = pool.up(1)["submit"].script(UNTIL_GO).wait_for_start()
    pool.vacate("submit")
    assert pool["worker1"].stop() == 0
    pool.start("worker", "worker2").sh("touch /tmp/go")
    job.node = pool.start("submit", options=[volume]).wait_until_ready()
    assert job.output(timeout=90) == "worker2" and job.history("WorkersLost") == ["undefined"]


def test_a_worker_that_is_gone_is_not_waited_for_and_one_that_is_cut_off_is(pool):
    submit, head = pool.up(2, env={"NUM_CPUS": "1"})["submit"], pool["head"]
    removed, cut_off = (submit.script(UNTIL_GO).wait_for_start() for _ in range(2))
    (gone,), (away,) = removed.hosts(), cut_off.hosts()
    docker("network", "disconnect", pool.network, pool[away].container)
    pool.remove(gone)
    pool.start("worker", "spare").sh("touch /tmp/go")
    assert "only the head" in submit.run(NODE, "gone", gone).stderr
    assert head.run(NODE, "gone", gone, user="nobody").returncode == 1
    head.run(NODE, "gone", gone, check=True)
    assert removed.output(timeout=90) == "spare" and gone not in head.workers()
    assert cut_off.each("JobStatus", "NumShadowStarts") == [f"{RUNNING} 1"]


def test_a_worker_is_not_taken_for_another_that_has_its_ip_address(pool):
    submit = pool.up(2, env={"NUM_CPUS": "1"})["submit"]
    removed, cut_off = (submit.script(UNTIL_GO).wait_for_start() for _ in range(2))
    (gone,), (away,) = removed.hosts(), cut_off.hosts()
    address = pool[away].address
    docker("network", "disconnect", pool.network, pool[away].container)
    assert pool.start("worker", "heir", env={"DRAIN_SECONDS": "0"}).address == address
    stopped = submit.script(UNTIL_GO).wait_for_start()
    assert pool["heir"].stop() == 0
    stopped.wait_for_status(IDLE)
    # Once the submit node has acted on this later announcement, it has read the heir's too.
    pool.remove(gone)
    pool["head"].run(NODE, "gone", gone, check=True)
    removed.wait_for_status(IDLE)
    assert cut_off.each("JobStatus", "NumShadowStarts") == [f"{RUNNING} 1"]


def test_a_worker_that_is_cut_off_ends_each_job_by_its_lease(pool):
    submit, worker = pool.up(1)["submit"], pool["worker1"]
    for lease in (30, 480):
        submit.script(f"exec sleep 9{lease}", f"job_lease_duration = {lease}").wait_for_start()
    docker("network", "disconnect", pool.network, worker.container)
    wait_for("the short lease's job to end", lambda: worker.sh("pgrep -a sleep | cut -d ' ' -f 3") == "9480", 90)


@pytest.mark.timeout(600)
def test_a_job_that_keeps_taking_its_worker_down_is_held_and_its_neighbour_is_not(pool):
    """A worker that is not root has one uid, so a job there can kill the daemons."""
    worker = pool.start("worker", options=[*NON_ROOT, "--tmpfs=/tmp", "--restart=always"])
    submit = pool.up(0)["submit"]
    neighbour = submit.script("sleep 15; echo done").wait_for_start()
    killer = submit.script("sleep 3; pkill -9 condor_master; sleep 300")
    killer.wait_for_status(HELD, timeout=400)
    assert "keeps taking its worker down" in killer.hold_reason() and len(killer.hosts()) <= 5
    assert neighbour.output() == "done" and neighbour.history("NumHolds ?: 0") == ["0"]
    assert worker.inspect()["RestartCount"] >= 4
