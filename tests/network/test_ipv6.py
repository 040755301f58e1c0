"""A pool whose nodes have only IPv6. tests/mpi/test_ipv6.py has MPI and PyTorch."""

import json
import re

import pytest

from tests.support import ipv6, outsiders
from tests.support.nodes import NODE, parallel_hosts
from tests.support.shell import wait_for

pytestmark = pytest.mark.outages
LOOK = "print('read' * isinstance(schedd.query(), list))"


@pytest.fixture(scope="module")
def site():
    with ipv6.Ipv6Pool("musl", {"WEB_PORT": 9621, "WEB_TLS": "no", "METRICS_PORT": 9118}) as pool:
        yield outsiders.open_pool(pool)


def test_batch_jobs_and_the_job_commands(site):
    submit = site["submit"]
    assert [node.sh("ip -4 -o address | grep -vc ' lo '", check=False) for node in site.nodes.values()] == ["0"] * 3
    assert submit.submit("executable = /bin/cat\ninput = data", {"data": "carried"}).output() == "carried"
    assert parallel_hosts(submit, cpus=1) == ["worker1"] * 2
    assert submit.as_user("cd $(mktemp -d ~/XXXXXX); echo piped | condorbox run cat") == "piped"
    assert json.loads(submit.as_user("condorbox jobs --json"))[-1]["tasks"]["succeeded"] == 1
    assert [node.doctor() for node in site.nodes.values()] == ["No problems found."] * 3
    assert site.denials() == []


def test_the_web_and_the_metrics(site):
    def get(node, place, option=""):
        return site["worker1"].sh(f"wget -qO- {option} 'http://{ipv6.address(site[node])}:{place}'", check=False)

    token = site["submit"].sh(f"{NODE} token user1")
    assert "user1" in get(
        "submit", "9621/api/v1/me", f"--header Host:localhost --header 'Authorization: Bearer {token}'"
    )
    wait_for("the metrics", lambda: re.search(r"^htcondor_\w+.* \d", get("head", "9118/metrics"), re.MULTILINE), 60)


def test_the_client_port_admits_a_user_until_revoked_and_never_the_reader(site):
    submit, laptop = site["submit"], outsiders.Laptop(site)
    user = laptop.holding(laptop.token("user1"))
    assert user(outsiders.EXAMPLE) == outsiders.COUNTED.format("user1")
    assert laptop.holding(submit.sh("cat ~user1/.condor/tokens.d/*"))(LOOK).startswith("refused")
    assert user(LOOK) == "read"
    submit.sh(f"{NODE} revoke user1")
    assert user(LOOK).startswith("refused")


def test_an_invited_worker_runs_a_job(site):
    outsiders.start_guest(site).wait_until_ready()
    assert site["submit"].script("hostname", 'requirements = Machine == "guest"').output() == "guest"
    site.nodes.pop("guest").stop()


def test_nodes_with_both_protocols_keep_to_ipv4():
    with ipv6.DualStackPool("musl") as pool:
        submit = pool.up(1)["submit"]
        assert submit.script("hostname").output() == "worker1"
        advertised = submit.sh("condor_status -af MyAddress")
        assert advertised.startswith(f"<{pool['worker1'].address}:") and "+[fd" in advertised
        assert not any("starts again" in node.logs() for node in pool.nodes.values())
