"""`make soak`: what takes too long for CI."""

import os
import time

import pytest

from tests.support.desks import lab
from tests.support.lab_soak import LabSoak
from tests.support.nodes import UNTIL_GO
from tests.support.pools import Container
from tests.support.shell import docker, wait_for
from tests.support.soak import Soak

pytestmark = pytest.mark.timeout(4000)


@pytest.mark.parametrize("seed", os.environ.get("SEEDS", "1").split(","))
def test_no_honest_job_is_harmed(pool, seed):
    Soak(pool, seed).run(5000, rounds=10).assert_no_honest_job_was_harmed()


@pytest.mark.parametrize("seed", os.environ.get("SEEDS", "1").split(","))
def test_a_lab_of_three_is_changed_between_faults(pool, repository, seed):
    with lab() as shared:
        soak = LabSoak(shared, repository, pool, seed).run(rounds=4)
        soak.assert_no_job_was_harmed()
        waits = soak.longest_waits()
    print(*(f"{user} waited at most {seconds} s with no job running" for user, seconds in waits.items()), sep="\n")
    assert list(waits) == ["ann", "bob", "carl"]


def test_a_job_outlives_a_submit_outage_of_five_minutes(pool):
    volume = pool.volume("queue")
    pool.start("submit", options=[volume])
    job = pool.up(1)["submit"].script(UNTIL_GO).wait_for_start()
    pool.vacate("submit")
    time.sleep(300)
    job.node = pool.start("submit", options=[volume]).wait_until_ready()
    pool["worker1"].sh("touch /tmp/go")
    assert job.output() == "worker1" and job.hosts() == ["worker1"]


def test_a_killed_worker_is_forgotten_in_two_minutes_and_its_job_rerun_in_ten(pool):
    job = pool.up(1)["submit"].script(UNTIL_GO).wait_for_start()
    pool.start("worker", "worker2").wait_until_ready().sh("touch /tmp/go")
    pool.remove("worker1")
    killed = time.monotonic()
    wait_for("its slots to go", lambda: pool["head"].workers() == ["worker2"], 120, pause=2)
    print(f"slots gone after {time.monotonic() - killed:.0f} s")
    wait_for("the rerun", lambda: job.read("log").count("executing on") == 2, 600 - (time.monotonic() - killed), 5)
    print(f"job rerun after {time.monotonic() - killed:.0f} s")
    assert job.output() == "worker2"


def test_a_job_that_ends_in_a_submit_outage_of_an_hour_runs_once_on_a_pool_of_up(local):
    local.first_up()
    job = local.submit.script(UNTIL_GO).wait_for_start()
    docker("kill", local.submit.container)
    Container(f"{local.name}-worker-1", "worker").sh("touch /tmp/go")
    time.sleep(3600)
    local("up")
    assert job.output() == "worker-1" and job.hosts() == ["worker-1"]
