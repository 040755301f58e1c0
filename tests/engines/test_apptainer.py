"""The Slurm example, under real Apptainer as an ordinary user. The tests set the variables that Slurm would."""

import time

import pytest

from tests.support import bases, engines, outsiders
from tests.support.images import image
from tests.support.nodes import IDLE
from tests.support.pools import Pool
from tests.support.sharing import give
from tests.support.shell import REPO, docker, wait_for

pytestmark = pytest.mark.engines

PATH = f"PATH=/opt/apptainer/bin:{bases.PATH}"


class Machine:
    """It reaches only the way in."""

    def __init__(self, pool):
        self.pool, self.count = pool, 0
        docker("save", "--output", archive := pool.folder / "worker.tar", image("worker", pool.base))
        archive.chmod(0o644)
        mounts = {archive: "/worker.tar", REPO / "examples/slurm": "/example"}
        mounts[give(outsiders.invitation(pool), 1700)] = "/invitation"
        options = [*engines.POWERS, "--device=/dev/fuse", "--volume=/tmp", f"--env={PATH}", "--init"]
        options += [f"--volume={source}:{target}:ro" for source, target in mounts.items()]
        where = {"image": bases.image("apptainer"), "network": pool.outside, "secret": "", "env": {"CONDOR_HOST": None}}
        self.node = pool.start("machine", "node17", options=options, command=["sleep", "9999"], **where)
        del pool.nodes["node17"]
        self.node.run("chmod", "666", "/dev/fuse", check=True)
        self.sh("apptainer build /tmp/worker.sif docker-archive:/worker.tar")

    def sh(self, script, check=True):
        return self.node.run("bash", "-c", script, user="grad", check=check).stdout.strip()

    def allocate(self, **variables):
        """Start the script, and return the name of its files."""
        self.count += 1
        name, given = f"/tmp/task{self.count}", " ".join(f"{key}={value}" for key, value in variables.items())
        task = f"{given} /example/worker.sbatch /tmp/worker.sif /invitation & echo $! >{name}.pid; wait $!"
        self.sh(f"cd; ({task}; echo $? >{name}.status) >{name}.log 2>&1 </dev/null &")
        return name

    def last_words(self, task):
        """Once it has ended well."""
        status = wait_for("its end", lambda: self.sh(f"cat {task}.status", check=False), 150)
        assert status == "0", self.sh(f"tail -n 40 {task}.log")
        return self.sh(f"grep ^condorbox: {task}.log")


@pytest.fixture(scope="module")
def site():
    with Pool("musl") as pool:
        yield Machine(outsiders.open_pool(pool, 0))


def offers(site):
    question = "condor_status -constraint PartitionableSlot -af TotalCpus TotalMemory"
    return sorted(site.pool["submit"].sh(question).splitlines())


def test_two_workers_share_a_machine_and_one_leaves_without_touching_the_other(site):
    submit = site.pool["submit"]
    first = site.allocate(SLURM_CPUS_ON_NODE=1, SLURM_MEM_PER_NODE=1064)
    wait_for("the first", lambda: offers(site) == ["1.0 1000"], 60)
    second = site.allocate(SLURM_CPUS_ON_NODE=2, SLURM_MEM_PER_CPU=282, IDLE="20s")
    wait_for("both", lambda: offers(site) == ["1.0 1000", "2.0 500"], 60)

    body = "id -u; env | grep -c ^SLURM; ls -A /home/grad; until [ -e go ]; do sleep 0.3; done"
    stays = submit.script(body, "request_cpus = 2").wait_for_start()
    goes = submit.script("sleep 999", "request_memory = 800").wait_for_start()
    site.sh(f"kill $(cat {first}.pid)")
    assert "stopping: taking no new jobs" in site.last_words(first)
    goes.wait_for_status(IDLE, timeout=30).remove()

    assert stays.sh(f"condor_ssh_to_job -ssh 'ssh -tt' {stays.id} 'tty; touch go'").startswith("/dev/pts/")
    assert stays.output().split() == ["1700", "0"]
    assert "disconnected" not in stays.read("log")
    assert "cannot join" not in site.last_words(second)
    assert offers(site) == [] and site.sh("ls -d /tmp/tmp.*; pgrep condor_", check=False) == ""


def test_a_worker_hands_its_job_back_before_its_time_ends(site):
    job, end = site.pool["submit"].script("sleep 999"), int(time.time()) + 75
    task = site.allocate(SLURM_CPUS_ON_NODE=1, SLURM_JOB_END_TIME=end)
    job.wait_for_start()
    assert "the allocation ends in 3" in site.last_words(task)
    job.wait_for_status(IDLE, timeout=30).remove()
