"""A worker that is told to stop while it has jobs."""

import pytest

from tests.support.nodes import IDLE, UNTIL_GO
from tests.support.shell import docker, wait_for


def test_a_stopped_worker_drains_and_requeues_the_rest(pool):
    worker = pool.start("worker", "worker1", env={"NUM_CPUS": "3", "DRAIN_SECONDS": "30"})
    submit = pool.up(1)["submit"]
    short = submit.script(UNTIL_GO).wait_for_start()
    stubborn = submit.script(
        "trap '' TERM; while [ $(hostname) = worker1 ]; do sleep 1; done; hostname"
    ).wait_for_start()
    docker("kill", "--signal=TERM", worker.container)
    worker.wait_for_log("StartLog.* peaceful shutdown")
    late = submit.script("hostname")
    worker.sh("touch /tmp/go")
    assert not worker.ready() and short.output() == "worker1"
    assert worker.exit_code() == 0
    stubborn.wait_for_status(IDLE, timeout=20)  # far sooner than its lease
    pool.start("worker", "worker2")
    assert (stubborn.output(), late.output()) == ("worker2", "worker2")
    assert pool["head"].workers() == ["worker2"]


@pytest.mark.outages
def test_a_worker_that_is_slow_to_answer_still_drains(pool):
    worker = pool.start("worker", "worker1", env={"DRAIN_SECONDS": "300"})
    job = pool.up(1)["submit"].script(UNTIL_GO).wait_for_start()
    worker.sh("kill -STOP $(pidof condor_startd)")
    docker("kill", "--signal=TERM", worker.container)
    first = wait_for("the order to drain", lambda: worker.sh("pidof condor_off", check=False))
    wait_for("that to go unanswered", lambda: worker.sh("pidof condor_off", check=False) != first)
    worker.sh("kill -CONT $(pidof condor_startd); touch /tmp/go")
    assert job.output() == "worker1" and job.hosts() == ["worker1"] and worker.exit_code() == 0


@pytest.mark.outages
def test_a_worker_stops_in_the_engines_time_when_nobody_answers(pool):
    pool.up(1)["submit"].script(UNTIL_GO).wait_for_start()
    pool["head"].sh("kill -STOP $(pidof condor_collector)")
    pool["worker1"].sh("kill -STOP $(pidof condor_starter)")  # which holds up the startd's end
    assert pool["worker1"].stop() == 0


@pytest.mark.outages
def test_a_slow_workers_job_has_let_go_of_its_locks_when_it_runs_again(pool):
    share = f"--volume={pool.owned_folder('locks', 0, 0o777)}:/locks"
    worker = pool.start("worker", "worker1", options=[share], env={"DRAIN_SECONDS": "0"})
    locking = "exec 9</locks; flock -n 9 || { echo taken; exit; }; touch /locks/held; " + UNTIL_GO
    job = pool.up(1)["submit"].script(locking)
    wait_for("the lock", lambda: worker.sh("ls /locks"))
    pool.start("worker", "worker2", options=[share]).wait_until_ready().sh("touch /tmp/go")
    worker.sh("kill -STOP $(pidof condor_starter)")
    assert worker.stop() == 0
    assert job.output() == "worker2"


@pytest.mark.outages
def test_a_stopped_worker_gives_back_the_claims_of_a_finished_parallel_job(pool):
    pool.env["_CONDOR_UNUSED_CLAIM_TIMEOUT"] = "600"  # so that the schedd does not give them up first
    submit, worker = pool.up(1)["submit"], pool["worker1"]
    submit.script("true", "universe = parallel\nmachine_count = 2").wait()
    wait_for("its starters to end", lambda: not worker.sh("pidof condor_starter", check=False))
    assert worker.stop() == 0
    assert submit.wait_for_log("Got RELEASE_CLAIM")
