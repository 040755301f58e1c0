"""This node of the job, as HTCondor describes it."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.condor import addresses, pool, tools
from entrypoint.system import processes


@dataclass(frozen=True)
class JobNode:
    number: int
    nodes: int
    cpus: int  # this node's
    address: str  # this worker's
    gpus: str  # this node's, as CUDA_VISIBLE_DEVICES lists them
    waits_for_all: bool
    variables: dict[str, str]


def _ad(variable: str) -> pool.Ad:
    return pool.parse_ad(Path(os.environ[variable]).read_text(errors="replace"))


def threads(variables: dict[str, str], each: int) -> dict[str, str]:
    """HTCondor allows each process all of the slot's CPUs, but here the ranks share them."""
    job = _ad("_CONDOR_JOB_AD")
    asked = set(re.findall(r"(?:^|[\s';])(\w+)=", job.get("Environment") or job.get("Env", "")))
    asked |= set(variables.get("CONDORBOX_GIVEN", "").split(","))  # see jobs/task.py
    count = variables["OMP_NUM_THREADS"] if "OMP_NUM_THREADS" in asked else str(each)
    names = tools.run("condor_config_val", "STARTER_NUM_THREADS_ENV_VARS").output.split()
    return {name: count for name in names if name not in asked}


def _rank_command(command: Sequence[str], variables: dict[str, str]) -> str:
    local = Path(command[0]).absolute()
    if local.is_file() and not os.access(local, os.X_OK):
        raise Problem(f"{command[0]} is not executable. Run chmod +x on it, or name its interpreter first")
    if not (program := str(local) if local.is_file() else shutil.which(command[0], path=variables.get("PATH"))):
        raise Problem(
            f"{command[0]} is not in this worker's image, nor in the job's folder. Install it, or send it with the job"
        )
    return f"cd {shlex.quote(os.getcwd())} && exec {shlex.join([program, *command[1:]])}"


def load(launcher: str, first_argument: str, arguments: Sequence[str]) -> JobNode:
    variables = processes.original_environment()
    if not arguments or "_CONDOR_PROCNO" not in variables:
        raise Problem(
            f"{launcher} is the executable of a job with `universe = parallel` and `arguments = {first_argument} ...`"
        )
    job, machine = _ad("_CONDOR_JOB_AD"), _ad("_CONDOR_MACHINE_AD")
    return JobNode(
        number=int(variables["_CONDOR_PROCNO"]),
        nodes=int(variables["_CONDOR_NPROCS"]),
        cpus=max(1, pool.number(job, "RequestCpus")),  # the slot may be larger
        address=addresses.ip(machine["MyAddress"]),
        gpus=variables.get("CUDA_VISIBLE_DEVICES", "") if pool.number(job, "RequestGPUs") else "",
        waits_for_all=job.get("ParallelShutdownPolicy", "").upper() == "WAIT_FOR_ALL",
        variables=variables,
    )


def for_mpi(command: Sequence[str]) -> JobNode:
    job = load("condor_mpirun", "PROGRAM", command)
    rank = {"CONDORBOX_MPI_RANK": _rank_command(command, job.variables)}
    return replace(job, variables=job.variables | threads(job.variables, 1) | rank)
