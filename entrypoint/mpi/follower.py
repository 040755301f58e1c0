"""Every node but 0: report to the leader, and run what it asks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from condorbox.rules.messages import Problem, say
from entrypoint.mpi import flavours, ipv6, link, outputs
from entrypoint.mpi.job_node import JobNode
from entrypoint.mpi.leader import GATHER_SECONDS, GRACE_SECONDS
from entrypoint.system import paths


def join(hello: dict[str, Any]) -> link.Link:
    deadline, pause = time.monotonic() + GATHER_SECONDS, 0.1
    while time.monotonic() < deadline:
        if invitation := link.fetch():
            with suppress(*link.LOST):
                leader = invitation.connect()
                leader.send({"number": int(os.environ["_CONDOR_PROCNO"]), **hello})
                return leader
        time.sleep(pause)
        pause = min(5, pause * 1.3)
    raise Problem("cannot reach node 0. Let workers connect to each other")


def linger() -> None:
    """Wait to be stopped with node 0. A node that ended by itself would send its own output files back,
    and an empty stdout could then replace node 0's."""
    time.sleep(GATHER_SECONDS)


def _serve(job: JobNode, leader: link.Link) -> None:
    before, daemon = outputs.listing(), None
    shell = "/bin/sh" if os.path.exists("/bin/sh") else str(paths.LIBEXEC / "sh")
    while True:
        if daemon and daemon.poll() is not None:
            leader.send({"status": daemon.returncode})
            daemon = None
        if leader.connection.poll(0.1):
            order = leader.receive()
            if "done" in order:
                outputs.send(leader, before)
                return
            variables = job.variables | order["variables"]
            command = ipv6.through("127.0.0.1", order["run"]) if ":" in job.address else order["run"]
            daemon = subprocess.Popen([shell, "-c", command], env=variables, stdin=subprocess.DEVNULL)


def follow(job: JobNode, flavour: str, serve: Callable[[link.Link], None]) -> int:
    leader = join({"address": job.address, "cpus": job.cpus, "gpus": job.gpus, "flavour": flavour})
    try:
        serve(leader)
    except link.LOST:
        # If HTCondor is stopping the job, or node 0 ended with an error, we are stopped before this is over.
        # If not, our ranks end with us, and so before the job runs again.
        time.sleep(GRACE_SECONDS)
        return 1
    if not job.waits_for_all:
        linger()
    return 0


def run(job: JobNode) -> int:
    return follow(job, flavours.detect(job.variables).name, lambda leader: _serve(job, leader))


def reporting(main: Callable[[list[str]], int]) -> int:
    """Run a launcher. Only node 0's stderr and status reach the user, so any other node sends its problem there."""
    try:
        return main(sys.argv[1:])
    except Problem as error:
        say(problem := str(error))
    if os.environ.get("_CONDOR_PROCNO", "0") != "0":
        join({"problem": problem}).connection.poll(None)
        linger()
    return 1
