"""Find the image's torchrun, start it for this node, and stop it."""

import shutil
import subprocess
import threading
from collections.abc import Sequence
from itertools import takewhile

from condorbox.rules.messages import Problem
from entrypoint.mpi.job_node import JobNode, threads
from entrypoint.system import network

NAME = "torchrun"
STOP_SECONDS = 5  # it does not heed a signal while it waits for another node
Process = subprocess.Popen[bytes]


def command(job: JobNode, arguments: Sequence[str]) -> list[str]:
    if not (program := shutil.which(NAME, path=job.variables.get("PATH"))):
        raise Problem("this worker's image has no torchrun on its PATH. Install PyTorch in it")
    if job.nodes > 1 and "--standalone" in takewhile(lambda word: not word.endswith(".py"), arguments):
        raise Problem("with --standalone, each node would train alone. Take it out of `arguments`")
    return [program, *arguments]


def _variables(job: JobNode, address: str, port: int) -> dict[str, str]:
    """torchrun takes PET_OPTION as an option's default, so the job's arguments win."""
    ranks = len(job.gpus.split(",")) if job.gpus else 1
    defaults = {"PET_NPROC_PER_NODE": str(ranks)}
    if device := network.interfaces().get(job.address):
        # Otherwise gloo offers whatever the host name resolves to, or loopback, and NCCL any interface.
        defaults |= {"GLOO_SOCKET_IFNAME": device, "TP_SOCKET_IFNAME": device, "NCCL_SOCKET_IFNAME": f"={device}"}
    # The static rendezvous needs no names, and puts rank 0 on node 0.
    meeting = {
        "PET_RDZV_BACKEND": "static",
        "PET_MASTER_ADDR": address,
        "PET_MASTER_PORT": str(port),
        "PET_NNODES": str(job.nodes),
        "PET_NODE_RANK": str(job.number),
    }
    return defaults | job.variables | threads(job.variables, max(1, job.cpus // ranks)) | meeting


def start(job: JobNode, words: Sequence[str], address: str, port: int, output: int | None = None) -> Process:
    try:
        return subprocess.Popen(words, env=_variables(job, address, port), stdout=output, stderr=output)
    except OSError as error:
        raise Problem(f"cannot run {words[0]}: {error.strerror}. Check the Python that its first line names") from None


def stop(torchrun: Process) -> None:
    """Does not wait. Ranks that outlive it end with the job."""
    torchrun.terminate()
    later = threading.Timer(STOP_SECONDS, torchrun.kill)
    later.daemon = True
    later.start()
