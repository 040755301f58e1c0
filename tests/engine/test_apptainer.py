"""The Slurm example, under real Slurm and Apptainer, as an ordinary user."""

import pytest

from tests.support import bases, engines, outsiders
from tests.support.images import image
from tests.support.nodes import IDLE
from tests.support.pools import Pool
from tests.support.sharing import give
from tests.support.shell import REPO, docker, wait_for

pytestmark = pytest.mark.engines

SLURM = """
ClusterName=test
SlurmctldHost=node17
SlurmUser=root
StateSaveLocation=/tmp/slurmctld
SlurmdSpoolDir=/tmp/slurmd
ProctrackType=proctrack/linuxproc
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName=node17 CPUs=8 RealMemory=16000
PartitionName=all Nodes=node17 Default=YES
"""
SERVE = "mkdir -p /run/munge; munged --force; slurmctld; exec slurmd -D"


class Cluster:
    """One machine, which reaches only the client port."""

    def __init__(self, pool):
        self.pool, archive = pool, pool.folder / "worker.tar"
        docker("save", "--output", archive, image("worker", pool.base))
        archive.chmod(0o644)
        mounts = {archive: "/worker.tar", REPO / "examples/slurm": "/example"}
        mounts[give(outsiders.invitation(pool), 1700)] = "/invitation"
        options = [*engines.POWERS, "--volume=/tmp", "--init"]
        options += [f"--volume={source}:{target}:ro" for source, target in mounts.items()]
        options += [pool.mount("/etc/slurm/slurm.conf", SLURM)]
        options += [pool.mount("/etc/slurm/cgroup.conf", "CgroupPlugin=disabled\n")]
        env = {"CONDOR_HOST": None, "PATH": f"/opt/apptainer/bin:{bases.PATH}"}
        where = {"image": bases.image("slurm"), "network": pool.outside, "secret": "", "env": env}
        self.node = pool.start("machine", "node17", options=options, command=["sh", "-ec", SERVE], **where)
        del pool.nodes["node17"]
        self.sh("apptainer build worker.sif docker-archive:/worker.tar")
        wait_for("Slurm", lambda: self.sh("sinfo -ho %T", check=False) == "idle", 60)

    def sh(self, script, check=True):
        return self.node.run("bash", "-c", f"cd; {script}", user="grad", check=check).stdout.strip()

    def allocate(self, options):
        return self.sh(f"sbatch --parsable {options} /example/worker.sbatch worker.sif /invitation")

    def last_words(self, task, state="COMPLETED"):
        wait_for("its end", lambda: not self.sh(f"squeue -hj {task}"), 150)
        assert f"JobState={state}" in self.sh(f"scontrol show job {task}"), self.sh(f"tail -n 40 slurm-{task}.out")
        return self.sh(f"cat slurm-{task}.out")

    def offers(self):
        question = "condor_status -constraint PartitionableSlot -af TotalSlotCpus TotalMemory"
        return sorted(self.pool["submit"].sh(question).splitlines())


@pytest.fixture(scope="module")
def site():
    with Pool("musl") as pool:
        yield Cluster(outsiders.open_pool(pool, 0))


def test_two_workers_share_a_machine_and_one_leaves_without_touching_the_other(site):
    submit = site.pool["submit"]
    first = site.allocate("--cpus-per-task=1 --mem=1064")
    wait_for("the first", lambda: site.offers() == ["1 1000"], 60)
    second = site.allocate("--cpus-per-task=2 --mem=564 --export=ALL,IDLE=20s")
    wait_for("both", lambda: site.offers() == ["1 1000", "2 500"], 60)

    body = "id -u; env | grep -c ^SLURM; ls -A /home/grad; until [ -e go ]; do sleep 0.3; done"
    stays = submit.script(body, "request_cpus = 2").wait_for_start()
    goes = submit.script("sleep 999", "request_memory = 800").wait_for_start()
    site.sh(f"scancel --batch --signal=TERM {first}")
    assert "stopping: taking no new jobs" in site.last_words(first)
    goes.wait_for_status(IDLE, timeout=30).remove()

    assert stays.sh(f"condor_ssh_to_job -ssh 'ssh -tt' {stays.id} 'tty; touch go'").startswith("/dev/pts/")
    assert stays.output().split() == ["1700", "0"]
    assert "disconnected" not in stays.read("log")
    site.last_words(second)
    assert site.offers() == [] and site.sh("ls -d /tmp/tmp.*; pgrep condor_", check=False) == ""


def test_a_worker_hands_its_job_back_before_its_time_ends(site):
    job, task = site.pool["submit"].script("sleep 999"), site.allocate("--time=1 --signal=B:CONT@0")
    job.wait_for_start()
    assert "the allocation ends in 3" in site.last_words(task)
    job.wait_for_status(IDLE, timeout=30).remove()


def test_an_allocation_that_is_cancelled_costs_no_job(site):
    """Slurm then signals every process at once, as it does to preempt."""
    jobs = site.pool["submit"].script("trap 'exit 0' TERM; sleep 999 & wait", queue="queue 2")
    task = site.allocate("")
    jobs.wait_for_start(2)
    site.sh(f"scancel {task}")
    site.last_words(task, "CANCELLED")
    jobs.wait_for_status(IDLE, IDLE, timeout=30).remove()
