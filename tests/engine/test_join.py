"""Two engines for two machines: a pool on the first, and `join` on the second."""

import json
import re
import shutil

import pytest

from tests.support import bases, engines
from tests.support.images import image
from tests.support.nodes import IDLE, UNTIL_GO
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.engines


def status(machine):
    return json.loads(machine.condorbox("status", "--json").stdout)


def one_line(machine, *command):
    """Of those that say what is wrong. Steps that went well may come before it."""
    done = machine.condorbox(*command, check=False)
    (line,) = re.findall("^condorbox: .*", done.stderr, re.MULTILINE)
    assert done.returncode == 1 and done.stderr.endswith(f"{line}\n")
    return line


@pytest.mark.parametrize("kind", ["containerd", "rootless"])
def test_a_second_machine_joins_rides_out_restarts_and_leaves(pool, tmp_path, kind):
    first, second = engines.Engine(pool, "overlay2"), engines.Engine(pool, kind)
    for machine in (first, second):
        machine.load(bases.image("musl"), image("init", "musl"))
    runtime, folder = ("--runtime", image("init", "musl")), tmp_path / "invitation"
    first.condorbox("up", "--base", bases.image("musl"), *runtime, "--workers=1", "--listen=0.0.0.0:9700")
    submit = engines.Inner(first, "condorbox-submit")

    for address, cause in ((f"{first.machine.address}:9701", "is closed"), ("127.0.0.1", "its own container")):
        first.condorbox("invite", folder, "--address", address)
        assert cause in one_line(second, "join", folder, *runtime)
    assert second.docker("ps", "-aq") + second.docker("volume", "ls", "-q") == ""
    assert "worker credentials only" in first.condorbox("invite", folder, "--address", first.machine.address).stdout
    assert "names a pool of this machine's own" in one_line(first, "join", folder)
    second.condorbox("join", folder, *runtime)

    ((name, host),) = [(node["name"], node["host"]) for node in status(second)["nodes"]]
    guest, there = engines.Inner(second, name), f'requirements = Machine == "{host}"'
    assert second.docker("port", name) == "" and status(second)["problems"] == []
    assert sorted(slot["worker"] for slot in status(first)["slots"]) == ["worker-1", host]
    assert status(second)["options"]["base"] == bases.image("musl")
    assert "Run this there" in one_line(second, "shell", "true")
    job = submit.submit(f"executable = /bin/cat\ninput = data\n{there}", {"data": "carried"})
    assert job.output() == "carried"

    job = submit.script(UNTIL_GO, there).wait_for_start()
    first.condorbox("down")
    first.condorbox("up")
    wait_for("the job to be found", lambda: "Job reconnected" in job.read("log"))
    assert job.sh(f"condor_ssh_to_job {job.id} hostname") == host
    guest.sh("touch /tmp/go")
    assert job.output() == host and len(job.hosts()) == 1
    guest.sh("rm /tmp/go")

    job = submit.script(UNTIL_GO, there).wait_for_start()
    if kind == "containerd":
        docker("restart", "--time=0", second.machine.container)
    else:
        second.docker("restart", name)
    job.wait_for_start(2)
    assert "have left the pool" in second.condorbox("down").stdout
    job.wait_for_status(IDLE, timeout=30).sh(f"condor_rm {job.id}")
    wait_for("it to be gone", lambda: [slot["worker"] for slot in status(first)["slots"]] == ["worker-1"], 30)
    assert second.docker("ps", "-aq") + second.docker("volume", "ls", "-q") == ""

    old = shutil.copytree(folder, tmp_path / "old")
    first.condorbox("up", "--new-secret")
    assert "refuses this invitation, which is old" in one_line(second, "join", old, *runtime)
    first.condorbox("invite", folder, "--address", first.machine.address)
    second.add_gpus()
    second.condorbox("join", folder, *runtime, "--gpus")
    assert submit.script("echo $CUDA_VISIBLE_DEVICES", "request_gpus = 1").output().startswith("GPU-")

    # A stand-in for a machine of the other architecture: it only advertises that one.
    other = {"amd64": "X86_64", "arm64": "aarch64"}[bases.OTHER_ARCHITECTURE]
    said = second.condorbox("join", folder, *runtime, f"--env=_CONDOR_ARCH={other}").stdout
    note = f"is {bases.OTHER_ARCHITECTURE} and the submit node is {bases.ARCHITECTURE}, so it stays idle"
    assert note in said and "--arch any" in said and note in first.condorbox("doctor").stdout
