"""The three auth modes, and nodes with the wrong secret."""

import re

import pytest

from tests.support.nodes import parallel_hosts
from tests.support.parts import in_part
from tests.support.pools import NON_ROOT


@pytest.mark.parametrize("mode", ["password", "both", *in_part("outages", "idtokens")])
def test_auth_mode(pool, mode):
    pool.env["POOL_AUTH"], method = mode, "PASSWORD" if mode == "password" else "IDTOKENS"
    pool.up()
    ping = pool["worker1"].sh("condor_ping -type collector -verbose ADVERTISE_STARTD")
    assert re.search(r"Authenticated using: +(\S+)", ping)[1] == method
    assert re.search(r"Encryption: +(\S+)", ping)[1] == "AES"
    # What the daemons themselves used, as the collector recorded it.
    assert set(pool["head"].sh("condor_status -af AuthenticationMethod").split()) == {method}

    assert parallel_hosts(pool["submit"]) == ["worker1", "worker2"]
    assert "slot1@worker2" in pool["submit"].as_user("condor_status")
    assert pool.denials() == []

    intruder = pool.start("worker", "intruder", secret=pool.mount("/run/secrets/poolpasswd", "another pool's password"))
    assert "password mismatch" in intruder.wait_for_log("cannot join the pool")
    assert not intruder.ready()
    assert any(f"authentication of {intruder.address} failed" in line for line in pool.denials())
    assert pool["head"].workers() == ["worker1", "worker2"]


@pytest.mark.parametrize("mode", ["password", "idtokens", "both"])
@pytest.mark.parametrize("role", ["head", "submit", "worker"])
def test_nothing_starts_without_a_password(pool, role, mode):
    node = pool.start(role, secret="", env={"POOL_AUTH": mode})
    assert node.exit_code() == 1
    assert re.fullmatch(r"condorbox: there is no pool password at .*condorbox secret.*\n", node.logs())


@pytest.mark.parametrize("options", [(), *in_part("outages", NON_ROOT)], ids=["root", "non-root"])
def test_parallel_job_with_role_credentials(pool, options):
    pool.up(role_credentials=True, uid=1234 if options else 0, options=options)
    assert parallel_hosts(pool["submit"]) == ["worker1", "worker2"]
    job = pool["submit"].script('touch ~/file; echo "$USER"')
    assert job.output() == "condor" if options else job.output().startswith("slot1_")
    assert job.history("Owner") == ["user1"]
    assert pool.denials() == []
    assert [node.doctor() for node in pool.nodes.values()] == ["No problems found."] * 4
    assert not any("warning" in node.logs() for node in pool.nodes.values())

    pool["head"].sh("condor_drain slot1@worker1")
    pool["head"].sh("condor_off -master -constraint 'Machine == \"worker2\"'")
    assert pool["worker2"].exit_code() == 0
    pool["worker1"].wait_for_log("Initiating .*draining")


@pytest.mark.outages
def test_only_the_workers_use_role_credentials(pool):
    credentials = pool.credentials("worker")
    for name in ("worker1", "worker2"):
        pool.start("worker", name, secret=credentials)
    assert parallel_hosts(pool.up()["submit"]) == ["worker1", "worker2"]
    assert pool.denials() == []


@pytest.mark.outages
def test_nodes_that_cannot_join_say_why(pool):
    head = pool.start("head", env={"POOL_AUTH": "idtokens"}).wait_until_ready()
    foreign = "_CONDOR_TRUST_DOMAIN=elsewhere.example condor_token_create -identity worker@pool.internal"
    unlisted = "condor_token_create -identity visitor@example.org"
    faults = {
        "name, nowhere, does not resolve": {"env": {"CONDOR_HOST": "nowhere"}},
        "head:9999 .* is not reachable": {"env": {"CONDOR_HOST": "head:9999"}},
        "domain mismatch.* is pool.internal.* for other.example": {"env": {"POOL_DOMAIN": "other.example"}},
        "domain mismatch.* for elsewhere.example": {"secret": pool.mount("/root/secrets/token", head.sh(foreign))},
        "key mismatch": {"secret": pool.credentials("worker", password="the password of another pool")},
        "visitor@example.org, which may not": {"secret": pool.mount("/root/secrets/token", head.sh(unlisted))},
        "accepts no method that POOL_AUTH=password": {"env": {"POOL_AUTH": "password"}},
    }
    nodes = {fault: pool.start("worker", f"bad{n}", **settings) for n, (fault, settings) in enumerate(faults.items())}
    good = pool.start("worker", "good").wait_until_ready()
    for fault, node in nodes.items():
        assert node.diagnosis(fault).removeprefix("Problem: ") in node.wait_for_log("cannot join the pool.*" + fault)
    assert good.doctor() == "No problems found."
    assert head.workers() == ["good"]


@pytest.mark.outages
def test_rotation_under_running_jobs(pool):
    old, new = pool.password, "the pool's next password, long enough"
    state = {"head": [], "submit": [pool.volume("submit")], "worker": []}
    pool.start("submit", options=state["submit"], secret=pool.credentials("submit"))
    pool.up(role_credentials=True, env={"DRAIN_SECONDS": "0"})
    jobs = pool["submit"].script(
        "sleep 6; echo $1", "arguments = $(Process)\noutput = out.$(Process)", queue="queue 12"
    )

    for passwords in ({"password": new, "old": old}, {"password": new}):
        for name in ("worker1", "head", "submit", "worker2"):
            role = name.rstrip("12")
            pool[name].stop()
            pool.remove(name)
            pool.start(
                role, name, secret=pool.credentials(role, **passwords), options=state[role], env={"DRAIN_SECONDS": "0"}
            )
            pool.wait()
    jobs.node = pool["submit"]
    assert sorted(map(int, jobs.output("out.*", timeout=240).split())) == list(range(12))
    assert parallel_hosts(pool["submit"]) == ["worker1", "worker2"]

    pool.start("worker", "old-password")
    pool.start("worker", "old-credentials", secret=pool.credentials("worker", password=old))
    pool.start("worker", "new-password", secret=pool.mount("/run/secrets/poolpasswd", new)).wait_until_ready()
    assert "password mismatch" in pool["old-password"].wait_for_log("cannot join")
    assert "key mismatch" in pool["old-credentials"].wait_for_log("cannot join")
    assert pool["head"].workers() == ["new-password", "worker1", "worker2"]
