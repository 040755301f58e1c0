"""Workers that the head lists, but the submit node cannot reach. Routes inside the containers make the faults."""

from contextlib import contextmanager

import pytest

from tests.support.images import image
from tests.support.nodes import IDLE, parallel_hosts
from tests.support.pools import Container
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.outages
IP = "/opt/htcondor/libexec/busybox ip"
ROUTES = ["--cap-add=NET_ADMIN"]
HASTE = {"_CONDOR_STARTD_CONTACT_TIMEOUT": "10", "_CONDOR_REQUEST_CLAIM_TIMEOUT": "12"}
ON_WORKER1 = 'requirements = Machine == "worker1"'


def up(pool, **worker1):
    """The negotiator prefers worker1, as the smallest."""
    pool.base = "musl"
    pool.start("head").wait_until_ready()
    pool.start("worker", "worker1", options=ROUTES, env={"NUM_CPUS": "1", **worker1})
    pool.start("submit", options=ROUTES, env=HASTE)
    return pool.up(2)["submit"]


@contextmanager
def silent(pool):
    pool["worker1"].sh(f"{IP} route add blackhole {pool['submit'].address}")
    yield
    pool["worker1"].sh(f"{IP} route del blackhole {pool['submit'].address}")


@contextmanager
def refused(pool):
    """For the submit node alone, the worker's address leads to a container where nothing listens."""
    options = [f"--label={pool.label}", f"--network={pool.network}", *ROUTES, "--sysctl=net.ipv4.conf.all.arp_ignore=1"]
    empty = Container(docker("run", "-d", *options, image("init", pool.base), "/bin/sh", "-c", "sleep 999"), "empty")
    empty.sh(f"{IP} address add {pool['worker1'].address}/32 dev lo")
    pool["submit"].sh(f"{IP} route add {pool['worker1'].address} via {empty.address}")
    yield
    pool["submit"].sh(f"{IP} route del {pool['worker1'].address}")


@contextmanager
def hung(pool):
    pool["worker1"].sh("kill -STOP $(pidof condor_startd)")
    yield
    pool["worker1"].sh("kill -CONT $(pidof condor_startd)")


def blame(pool):
    return f"worker worker1 at {pool['worker1'].address}:9618 does not answer the submit node"


@pytest.mark.parametrize("fault", [silent, refused, hung])
def test_jobs_go_elsewhere_until_the_worker_answers(pool, fault):
    submit = up(pool)
    assert submit.doctor() == "No problems found."
    with fault(pool):
        if fault is not hung:  # which only a claim tells from being busy
            assert blame(pool) in submit.doctor()
        assert submit.script("hostname").output() == "worker2"
        said = submit.doctor()
        assert blame(pool) in said and "let TCP port 9618 through" in said and "worker2" not in said
        assert pool["head"].diagnosis(blame(pool))
        waiting = submit.script("hostname", ON_WORKER1)
        assert "waits for worker worker1, which does not answer" in submit.doctor(waiting.id)
        assert waiting.each("JobStatus") == [IDLE]
    assert waiting.output() == "worker1"
    assert submit.diagnosis("No problems found.")


def test_a_parallel_job_goes_elsewhere_too(pool):
    submit = up(pool)
    with silent(pool):
        assert parallel_hosts(submit, nodes=1, cpus=1) == ["worker2"]
    assert parallel_hosts(submit, nodes=3, cpus=1) == ["worker1", "worker2", "worker2"]


def test_a_worker_behind_a_broker_is_blamed_only_when_it_cannot_call_back(pool):
    submit = up(pool, CCB_ADDRESS="head")
    assert "CCBID" in submit.sh("condor_status slot1@worker1 -af MyAddress")
    assert submit.doctor() == "No problems found." and submit.script("hostname", ON_WORKER1).output() == "worker1"
    wait_for("a free worker", lambda: submit.sh("condor_status -af State").split() == ["Unclaimed"] * 2)
    with silent(pool):
        assert submit.script("hostname").output() == "worker2"
        assert "let it connect to the submit node" in submit.diagnosis(blame(pool))
    assert submit.script("hostname", ON_WORKER1).output() == "worker1"
    assert submit.diagnosis("No problems found.")


def test_a_killed_worker_delays_no_job_and_its_successor_is_used(pool):
    submit = up(pool)
    line = blame(pool)
    pool.vacate("worker1")
    assert "If it has just stopped, the head forgets it within 2 minutes" in submit.diagnosis(line)
    assert submit.script("hostname").output() == "worker2"
    assert "worker1" in submit.workers()
    pool.start("worker", "worker1").wait_until_ready()
    assert submit.script("hostname", ON_WORKER1).output() == "worker1" and submit.doctor() == "No problems found."
