"""`up` on cgroup v2 lets its workers give each job a cgroup, on the engines that offer that."""

import json

import pytest

from tests.support.cgroups import Confined, Taker
from tests.support.images import image
from tests.support.linux import Linux
from tests.support.nodes import NODE, UNTIL_GO
from tests.support.pools import Pool
from tests.support.shell import wait_for

pytestmark = pytest.mark.cgroups

OWN_CGROUP = "cat /proc/self/cgroup"
# Says what it could do. Root runs it too, but in the daemons' cgroup, where it harms nothing.
TRIES = """
    cd /sys/fs/cgroup; own=.$(cut -d: -f3 /proc/self/cgroup)
    { mkdir $own/more && rmdir $own/more && echo divided; } 2>/dev/null
    { echo max >$own/memory.max && echo raised; } 2>/dev/null
    { echo $$ >daemons/cgroup.procs && echo moved; } 2>/dev/null
    { echo max >memory.max && echo "raised the container's"; } 2>/dev/null
    find . -type f | while read -r file; do if [ -w $file ]; then echo writes; fi; done | uniq
    """


@pytest.fixture(scope="module")
def site():
    with Pool() as pool:
        linux = Linux(pool)
        linux.machine.sh("install -d -o 1500 -g 1500 /srv/lab")
        options = ("--workers=1", "--memory=1g", "--env=NUM_CPUS=2", "--share=/srv/lab", "--user=alice:1500")
        linux.machine.condorbox("up", *linux.ready_for_up(), *options)
        yield linux


@pytest.fixture
def submit(site):
    return Confined(site, "condorbox-submit")


def worker(site):
    return Confined(site, site.docker("ps", "-lq", "--filter=label=org.condorbox.role=worker"))


def test_a_job_from_a_shared_folder_has_a_cgroup_that_only_root_can_change(site, submit):
    done = site.machine.condorbox("run", "sh", "-c", f"id -u; {OWN_CGROUP}; {TRIES}", folder="/srv/lab")
    uid, cgroup = done.stdout.split()
    assert uid == "1500" and cgroup.startswith("0::/job-")
    assert worker(site).sh(f"set +e; {TRIES}").split() == ["divided", "raised", "moved", "writes"]
    assert submit.sh("mkdir /sys/fs/cgroup/more || echo refused") == "refused"


def test_a_worker_is_healthy_and_holds_jobs_back_after_a_restart(site, submit):
    assert submit.script(OWN_CGROUP).output().startswith("0::/job-")
    site.docker("restart", (node := worker(site)).container)
    greedy = Taker(submit, node, "greedy", 400, "request_memory = 128").take()
    assert "far more memory than its request_memory" in greedy.job.hold_reason() and greedy.job.read() == "begun"
    assert node.sh(OWN_CGROUP) == "0::/daemons"

    def checks():
        return json.loads(node.fact("json .State.Health.Log"))

    last = checks()[-1:]
    wait_for("one more health check", lambda: checks()[-1:] != last, pause=2)
    assert checks()[-1]["ExitCode"] == 0


def test_a_change_of_the_workers_spares_a_running_job(site, submit):
    old, job = worker(site), submit.script(f"{UNTIL_GO}; {OWN_CGROUP}").wait_for_start()
    assert job.sh(f"condor_ssh_to_job {job.id} {OWN_CGROUP}").startswith("0::/job-")
    site.machine.condorbox("up", "--memory=900m")
    new = submit.script(f"hostname; {OWN_CGROUP}").output().split()
    old.sh("touch /tmp/go")
    for output, host in ((new, "worker-1b"), (job.output().split(), "worker-1")):
        assert output[0] == host and output[1].startswith("0::/job-")
    assert job.history("NumJobStarts") == ["1"]


# Starts a node with the settings that `up` would give a worker on that engine, and prints them.
START = """
import sys
from condorbox.engine import Engine
engine, image = Engine(), sys.argv[1]
settings = engine.writable_cgroup()
engine.start(image, None, "node", None, command=sys.argv[2:], network_mode="none", **settings)
print(*settings.get("security_opt", ()))
"""


def start(linux, host, *command):
    python = ("env", f"DOCKER_HOST={host}", "PYTHONPATH=/repo/src", "python3", "-Bc", START)
    return linux.machine.run(*python, *command, check=True).stdout.strip()


def test_podman_gives_jobs_cgroups_too(pool):
    linux, socket = Linux(pool), "unix:///run/podman.sock"
    linux.load(chosen := image("worker", "musl"))
    linux.machine.sh(f"podman system service --time=0 {socket} >/dev/null 2>&1 & docker save {chosen} | podman load")
    assert start(linux, socket, chosen, "mini") == "unmask=/sys/fs/cgroup"
    node = f"podman exec node {NODE}"
    wait_for("it to be ready", lambda: linux.machine.sh(f"{node} ready && echo yes", check=False), pause=1)
    script = f"{OWN_CGROUP}; {TRIES}"
    done = linux.machine.run(*node.split(), "shell", "condorbox", "run", "sh", "-c", script, check=True)
    (cgroup,) = done.stdout.split()
    assert cgroup.startswith("0::/job-")


def test_docker_with_user_namespaces_is_not_asked_for_what_it_would_refuse(pool):
    linux = Linux(pool, "--userns-remap=default")
    linux.load(chosen := image("worker", "musl"))
    assert start(linux, "unix:///run/docker.sock", chosen, "mini") == ""
    assert Confined(linux, "node").wait_until_ready().script("echo ran").output() == "ran"
