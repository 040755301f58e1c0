"""Debian's Slurm on one node with four slots, tuned for short jobs."""

from collections.abc import Callable

from tests.support import bases
from tests.support.pools import Pool
from tests.support.shell import wait_for

USER = "grad"
CONFIG = """
ClusterName=bench
SlurmctldHost=slurm
SlurmUser=root
StateSaveLocation=/tmp/slurmctld
SlurmdSpoolDir=/tmp/slurmd
ProctrackType=proctrack/linuxproc
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=slurm CPUs=4
PartitionName=all Nodes=slurm Default=YES
"""
SERVE = "mkdir -p /run/munge; munged --force; slurmctld; exec slurmd -D"


def start(pool: Pool) -> Callable[[str], str]:
    """Start the node on that pool's network, wait until it takes jobs, and return what runs a user's script there."""
    files = {"slurm.conf": CONFIG, "cgroup.conf": "CgroupPlugin=disabled\n"}
    options = ["--volume=/tmp", "--init", f"--workdir=/home/{USER}"]
    options += [pool.mount(f"/etc/slurm/{name}", text) for name, text in files.items()]
    command = ["sh", "-ec", SERVE]
    node = pool.start("slurm", image=bases.image("slurm"), options=options, secret="", command=command)
    wait_for("Slurm", lambda: node.run("sinfo", "-ho", "%T").stdout.strip() == "idle", 60)
    return lambda script: node.run("bash", "-ec", script, user=USER, check=True).stdout.strip()
