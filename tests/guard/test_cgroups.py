"""Limits on cgroup v2, with a cgroup for each job and with the guard alone."""

import re

import pytest

from tests.support import mini
from tests.support.cgroups import WRITABLE, Confined, Taker
from tests.support.images import image
from tests.support.linux import Linux
from tests.support.pools import Pool
from tests.support.shell import wait_for

pytestmark = pytest.mark.cgroups

LIMIT = ("--memory=640m", "--memory-swap=640m")  # of which jobs are offered 576 MiB


@pytest.fixture(scope="module")
def site():
    with Pool() as pool:
        linux = Linux(pool)
        linux.load(image("mini", "musl"), image("minicondor", "musl"))
        yield linux


@pytest.fixture
def start(site):
    """Start one node, which is a whole pool."""
    started = []

    def run(*options, role="mini"):
        common = ("--network=none", "--no-healthcheck", "--env=NUM_CPUS=3", "--env=_CONDOR_POLLING_INTERVAL=1")
        command = ["mini"] * (role == "mini")
        started.append(Confined(site, site.docker("run", "-d", *common, *options, image(role, "musl"), *command)))
        return started[0].wait_until_ready()

    yield run
    print(*started[0].logs().splitlines()[-40:], sep="\n")
    site.docker("rm", "-fv", started[0].container)


@pytest.mark.parametrize("option", [WRITABLE, "--privileged"])
def test_the_mini_image_runs_jobs_each_in_a_cgroup(start, option):
    node = start(option, role="minicondor")
    job = f"executable={mini.BUSYBOX} transfer_executable=false 'arguments=cat /proc/self/cgroup' output=out log=log"
    script = f"cd; condor_submit {job} -queue 1 >&2; condor_wait -wait 120 log >&2; cat out"
    assert mini.as_submituser(node, script).startswith("0::/job-")


def test_the_kernel_holds_a_job_back_until_the_guard_gives_its_reason(start):
    node = start(WRITABLE, *LIMIT, "--tmpfs=/tmp")
    honest, greedy = (Taker(node, node, *each, "request_memory = 128") for each in (("honest", 150), ("greedy", 400)))
    honest.hold()
    node.freeze_supervisor()
    greedy.take()
    wait_for("the kernel to slow it", lambda: node.count("memory.events", "high") > 20)
    node.thaw_supervisor()
    figure = re.search(r"far more memory than its request_memory: (\d+) MiB against 128", greedy.job.hold_reason())
    assert 192 < int(figure[1]) < 300 and greedy.job.read() == "begun"
    assert greedy.job.each("HoldReasonSubCode", f"MemoryUsage >= {figure[1]}") == ["102 true"]
    assert honest.ends_unharmed() and 150 <= int(honest.job.history("MemoryUsage")[0]) < 170

    # The cache of a job's files does not count, and files that are memory do.
    writes = "set -e; dd if=/dev/zero of={0} bs=1M count=300; sleep 5; rm {0}"
    assert node.script(writes.format("big"), "request_memory = 128").output() == ""
    assert "far more memory" in node.script(writes.format("/tmp/big"), "request_memory = 128").hold_reason()
    wait_for("the cgroups to go", lambda: not node.sh("ls /sys/fs/cgroup | grep job-", check=False))


def test_the_kernel_kills_the_job_that_is_past_its_request_and_not_a_larger_one_or_the_worker(start):
    node = start(WRITABLE, *LIMIT)
    node.die_as_one()
    large = Taker(node, node, "large", 330, "request_memory = 384").hold()
    greedy = Taker(node, node, "greedy", 300)
    node.freeze_supervisor()
    greedy.take()
    wait_for("the kernel to kill", lambda: node.count("memory.events", "oom_kill"))
    node.thaw_supervisor()
    wait_for("a larger request", lambda: int(greedy.job.each("RequestMemory")[0]) > 300)
    assert large.ends_unharmed()
    node.sh("touch /tmp/greedy-ends")
    assert greedy.job.output() == "begun" and greedy.job.history("NumJobStarts", "NumHolds ?: 0") == ["2 0"]
    assert node.count("memory.events.local", "oom") == 0


def test_the_guard_alone_acts_before_the_kernel_kills_the_whole_worker(start):
    node = start(*LIMIT)
    node.die_as_one()
    large = Taker(node, node, "large", 330, "request_memory = 384").hold()
    greedy = Taker(node, node, "greedy", 3000).take()
    wait_for("a larger request", lambda: int(greedy.job.each("RequestMemory")[0]) > 300)
    greedy.job.remove()
    assert large.ends_unharmed() and node.count("memory.events", "oom") == 0


def test_a_job_that_forks_without_end_is_held_at_a_limit_that_the_worker_cannot_see(site, start):
    """As with Kubernetes' podPidsLimit."""
    site.machine.sh("cd /sys/fs/cgroup; echo +pids >cgroup.subtree_control; mkdir pod; echo 150 >pod/pids.max")
    node = start("--cgroup-parent=/pod")
    assert node.sh("cat /sys/fs/cgroup/pids.max") == "max"
    assert node.script("for n in $(seq 60); do sleep 5 & done; wait").output() == ""
    neighbour = node.script("exec /opt/htcondor/libexec/python3 -c 'import signal; signal.pause()'").wait_for_start()
    guilty = node.script("(while :; do sleep 300 & done); exec sleep 300")
    wait_for("the guard", lambda: f"stopping job {guilty.id}.0" in node.logs(), 120, pause=1)  # no command can start
    assert "too many processes" in guilty.hold_reason()
    assert neighbour.each("JobStatus", "NumShadowStarts") == ["2 1"]
