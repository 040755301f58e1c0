"""`up` on Docker 28, set up to give its networks only IPv6."""

import json

import pytest

from tests.support import bases, engines
from tests.support.images import image
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.engines
ONLY_IPV6 = {"com.docker.network.enable_ipv4": "false", "com.docker.network.enable_ipv6": "true"}


def test_a_pool_runs_jobs_and_publishes_its_ports(pool):
    engine, settings = engines.Engine(pool, "overlay2"), json.dumps({"default-network-opts": {"bridge": ONLY_IPV6}})
    engine.machine.run("sh", "-c", "mkdir -p /etc/docker; cat >/etc/docker/daemon.json", input=settings, check=True)
    docker("restart", engine.machine.container)
    wait_for("the engine", lambda: engine.docker("version", "--format={{.Server.Version}}", check=False))
    engine.machine.run("sh", "-c", "echo 0 >/proc/sys/net/ipv6/conf/lo/disable_ipv6", check=True)  # for ::1
    engine.load(bases.image("musl"), image("init", "musl"))
    runtime = ("--runtime", image("init", "musl"))
    up = ("up", "--base", bases.image("musl"), *runtime, "--workers=1")
    assert "only IPv6. Use --web '[::1]:28080'" in engine.condorbox(*up, "--web=28080", check=False).stderr
    engine.condorbox(*up, "--web=[::1]:28080", "--metrics=[::1]:29118", "--listen=[::]:9700")
    assert "Use --listen '[::]:9701'" in engine.condorbox("up", "--listen=0.0.0.0:9701", check=False).stderr

    assert engines.Inner(engine, "condorbox-worker-1").sh("ip -4 -o address | grep -v ' lo '", check=False) == ""
    assert engine.condorbox("run", "--folder=~", "hostname").stdout == "worker-1\n"
    assert engine.condorbox("doctor").stdout.count("No problems found.") == 3
    assert "<html" in engine.wget("http://[::1]:28080/")
    wait_for("the metrics", lambda: "htcondor_" in engine.wget("http://[::1]:29118/metrics"), 60)
