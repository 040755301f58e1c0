"""Find the image's MPI, and spell its mpirun's options."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass

from condorbox.rules.messages import Problem
from entrypoint.system import paths

AGENT, RANK = str(paths.LIBEXEC / "mpi-agent"), str(paths.LIBEXEC / "mpi-rank")


@dataclass(frozen=True)
class Mpi:
    program: str
    name: str  # "MPICH", or "Open MPI" and its major version


def detect(variables: Mapping[str, str]) -> Mpi:
    program = next(filter(None, (shutil.which(n, path=variables.get("PATH")) for n in ("mpirun", "mpiexec"))), None)
    if not program:
        raise Problem("this worker's image has no mpirun on its PATH. Install Open MPI or MPICH in it")
    answer = subprocess.run([program, "--version"], env=variables, capture_output=True, errors="replace")
    banner = answer.stdout + answer.stderr
    if version := re.search(r"\((?:Open MPI|OpenRTE)\) (\d+)", banner):
        return Mpi(program, f"Open MPI {version[1]}")
    if "HYDRA" in banner:
        return Mpi(program, "MPICH")
    raise Problem(f"{program} is neither Open MPI nor MPICH. It says: {' '.join(banner.split())[:200]}")


def launch(mpi: Mpi, ranks: Mapping[str, int], device: str | None) -> tuple[list[str], dict[str, str]]:
    """The command, and defaults for its variables. `ranks` is by worker address, this worker first."""
    hosts, total = ",".join(f"{address}:{count}" for address, count in ranks.items()), str(sum(ranks.values()))
    if mpi.name == "MPICH":
        # Without -genvnone, ranks on other workers would get this node's HOME, TMPDIR and GPUs.
        options = ["-launcher", "rsh", "-launcher-exec", AGENT, "-localhost", next(iter(ranks)), "-genvnone"]
        return [mpi.program, *options, "-hosts", hosts, "-wdir", "/", "-n", total, RANK], {}
    starter = "OMPI_MCA_plm_rsh" if int(mpi.name.split()[-1]) < 5 else "PRTE_MCA_plm_ssh"
    defaults = {f"{starter}_agent": AGENT, f"{starter}_no_tree_spawn": "1", "SHELL": "/bin/sh"}
    # A container may offer more CPUs than it gets, and a rank that spins would starve the one it waits for.
    defaults["OMPI_MCA_mpi_yield_when_idle"] = "1"
    if device:
        defaults["OMPI_MCA_btl_tcp_if_include"] = device
    # Open MPI 5 gives no ranks to its own host if that is named by its address.
    hosts = hosts.replace(next(iter(ranks)), "localhost", 1)
    # A container sees all of its host's cores, so binding would put every job on the same few.
    options = ["--bind-to", "none", "--map-by", "slot"]
    return [mpi.program, *options, "--host", hosts, "--wdir", "/", "-n", total, RANK], defaults
