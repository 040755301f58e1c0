"""Nodes on two networks, of which only one leads to the rest of the pool, and nodes on other ports."""

import re

import pytest

from tests.support.nodes import NODE, parallel_hosts
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.outages


def address_on(node, network):
    return node.inspect()["NetworkSettings"]["Networks"][network]["IPAddress"]


def on_two_networks(pool, role, **how):
    """Its other network comes first, which is the one that HTCondor would take."""
    gate = ["sh", "-c", f"until [ -e /tmp/connected ]; do sleep 0.1; done; exec condorbox-node {role}"]
    node = pool.start(role, network=pool.add_network(f"a-{role}"), command=gate, **how)
    docker("network", "connect", pool.network, node.container)
    node.sh("touch /tmp/connected")
    return node


def advertised(pool, daemon):
    return re.findall(r"<([\d.]+):", pool["head"].sh(f"condor_status -{daemon} -af MyAddress", check=False))


def assert_a_pool_that_works(pool):
    for role, daemon in (("submit", "schedd"), ("worker", "startd")):
        wanted = [address_on(pool[role], pool.network)]
        wait_for(f"the {daemon} at {wanted}", lambda: advertised(pool, daemon) == wanted, 40)  # noqa: B023
    submit = pool.wait()["submit"]
    assert submit.script("hostname").output() == "worker"
    assert parallel_hosts(submit, cpus=1) == ["worker", "worker"]
    assert submit.doctor() == "No problems found."


def test_nodes_advertise_their_address_on_the_heads_network(pool):
    pool.base = "musl"
    pool.start("head").wait_until_ready()
    nodes = [on_two_networks(pool, role) for role in ("submit", "worker")]
    assert_a_pool_that_works(pool)
    assert [node.logs().count("** condor_master (CONDOR_MASTER) STARTING") for node in nodes] == [1, 1]


def test_the_head_or_its_network_may_come_later(pool):
    pool.base = "musl"
    pool.env["RES_OPTIONS"] = "timeout:1 attempts:1"  # on an internal network, a name that is not known gets no answer
    submit = on_two_networks(pool, "submit")
    worker = pool.start("worker", network=pool.add_network("a-worker"))
    for node in (submit, worker):
        node.wait_for_log("the head's name, head, does not resolve")
    wait_for("the queue", lambda: submit.run("condor_q").returncode == 0)
    waiting = submit.script("echo waited")
    pool.start("head")
    docker("network", "connect", pool.network, worker.container)
    assert_a_pool_that_works(pool)
    assert waiting.output() == "waited"


def test_a_submit_node_is_not_ready_until_it_has_restarted_for_a_late_broker(pool):
    pool.start("head")
    submit = pool.start("submit", env={"CCB_ADDRESS": "broker"})
    wait_for("only the broker to be lacking", lambda: "the broker at broker:9618" in submit.run(NODE, "ready").stderr)
    pool.start("head", "broker", env={"CCB_ADDRESS": "broker"}, options=["--network-alias=broker"])
    assert "CCBID=" in submit.wait_until_ready().sh("condor_status -schedd -af MyAddress")
    assert "so HTCondor starts again with it" in submit.logs()


def test_an_admins_own_interface_wins(pool):
    pool.base = "musl"
    pool.env["RES_OPTIONS"] = "timeout:1 attempts:1"
    own = pool.mount("/etc/condor/config.d/50-mine.conf", "NETWORK_INTERFACE = eth0\n")
    worker = on_two_networks(pool, "worker", options=[own])
    worker.wait_for_log("StartLog: ")
    pool.start("head")
    worker.wait_for_log("connected to the head")
    assert wait_for("its slot", lambda: advertised(pool, "startd")) == [address_on(worker, f"{pool.id}-a-worker")]
    assert "starts again" not in worker.logs()


def test_each_node_can_have_another_port(pool):
    pool.base, pool.env["CONDOR_HOST"] = "musl", "head:9700"
    for role, port in (("head", 9700), ("submit", 0), ("worker", 9701)):
        pool.start(role, env={"CONDOR_PORT": port})
    assert_a_pool_that_works(pool)
    assert [node.sh("netstat -ltn | grep -c :9618", check=False) for node in pool.nodes.values()] == ["0"] * 3
