"""Node 0: gather the other nodes, run mpirun, and watch both."""

import os
import queue
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, NoReturn

from condorbox.rules.messages import Problem
from entrypoint.mpi import flavours, ipv6, link, outputs
from entrypoint.mpi.job_node import JobNode
from entrypoint.network import splice
from entrypoint.system import network

GATHER_SECONDS = 1800  # long, since a node starts only once its input files have arrived
# If a node went with its worker, HTCondor stops the job to run it again. It does so within these times.
GRACE_SECONDS = 10  # of a node's end
SILENT_GRACE_SECONDS = 180  # of its falling silent, or of another worker taking its address
Arrivals = queue.Queue[tuple[dict[str, Any], link.Link]]


@dataclass(frozen=True)
class Member:
    number: int
    address: str
    cpus: int
    gpus: str
    link: link.Link | None  # None for the leader itself


def _listen(job: JobNode, arrivals: Arrivals) -> link.Invitation:
    server = socket.create_server((job.address, 0), family=socket.AF_INET6 if ":" in job.address else socket.AF_INET)
    invitation = link.Invitation(job.address, server.getsockname()[1], os.urandom(32).hex())

    def greet(connected: socket.socket) -> None:
        with suppress(*link.LOST):
            admitted = invitation.admit(connected)
            arrivals.put((admitted.receive(), admitted))

    threading.Thread(target=splice.serve, args=(server, greet), daemon=True).start()
    return invitation


def gather(job: JobNode, flavour: str, invitation: Path, arrivals: Arrivals) -> list[Member]:
    """Invite the other nodes and wait for them. They all have to run the same flavour of launcher."""
    _listen(job, arrivals).save(invitation)
    link.publish(invitation)
    members = [Member(0, job.address, job.cpus, job.gpus, None)]
    while len(members) < job.nodes:
        try:
            hello, connection = arrivals.get(timeout=GATHER_SECONDS)
        except queue.Empty:
            raise Problem(
                f"only {len(members)} of {job.nodes} nodes reached node 0. Let workers connect to each other"
            ) from None
        if "problem" in hello:
            raise Problem(f"node {hello['number']}: {hello['problem']}")
        if hello["flavour"] != flavour:
            raise Problem(
                f"node 0 has {flavour} but node {hello['number']} has {hello['flavour']}. Require one OS_Image"
            )
        members.append(Member(hello["number"], hello["address"], hello["cpus"], hello["gpus"], connection))
    return sorted(members, key=lambda member: member.number)


def _gpus(on_one_worker: Sequence[Member]) -> dict[str, str]:
    """Its first node runs all of a worker's ranks, so it gets the GPUs of the others too."""
    ids = ",".join(member.gpus for member in on_one_worker if member.gpus)
    return {"CUDA_VISIBLE_DEVICES": ids} if ids else {}


def give_up(member: Member, error: Exception) -> NoReturn:
    time.sleep(GRACE_SECONDS if isinstance(error, EOFError) else SILENT_GRACE_SECONDS)
    raise Problem(f"lost node {member.number} on the worker at {member.address}") from None


def _watch(mpirun: subprocess.Popen[bytes], own: str, workers: dict[str, list[Member]], arrivals: Arrivals) -> None:
    """Until mpirun ends, pass its commands out and their statuses back."""
    others = {m.link.connection: (m, m.link) for members in workers.values() for m in members if m.link}
    agents: dict[str, link.Link] = {}
    while mpirun.poll() is None:
        while not arrivals.empty():
            request, agent = arrivals.get()
            members = workers[request["host"]]
            agents[members[0].address] = agent
            if members[0].link:
                command = ipv6.through(own, request["command"]) if ":" in own else request["command"]
                members[0].link.send({"run": command, "variables": _gpus(members)})
        for connection in wait(list(others), timeout=0.05):
            member, sender = others[connection]  # type: ignore[index]
            try:
                status = sender.receive()["status"]
            except link.LOST as error:
                mpirun.kill()
                give_up(member, error)
            with suppress(*link.LOST):
                agents[member.address].send(status)


def dismiss(members: Sequence[Member], before: outputs.Listing) -> None:
    taken = set(outputs.changed(before))
    for member in members:
        if member.link:
            try:
                member.link.send({"done": True})
                outputs.receive(member.link, member.number, taken)
            except link.LOST as error:
                give_up(member, error)


def run(job: JobNode) -> int:
    mpi, before, arrivals = flavours.detect(job.variables), outputs.listing(), Arrivals()
    with tempfile.TemporaryDirectory(prefix=".mpi-", ignore_cleanup_errors=True) as private:
        invitation = Path(private, "invitation")
        members = gather(job, mpi.name, invitation, arrivals)
        # One MPI daemon a worker: Open MPI 5 hangs with two.
        workers: dict[str, list[Member]] = {}
        for member in members:
            workers.setdefault(member.address, []).append(member)
        hosts = {ipv6.host(address, n): there for n, (address, there) in enumerate(workers.items())}
        ranks = {host: sum(member.cpus for member in there) for host, there in hosts.items()}
        command, defaults = flavours.launch(mpi, ranks, network.interfaces().get(job.address))
        defaults |= ipv6.VARIABLES if ":" in job.address else {}
        ours = {"CONDORBOX_MPI_INVITATION": str(invitation), **_gpus(workers[job.address])}
        mpirun = subprocess.Popen(command, env=defaults | job.variables | ours)
        _watch(mpirun, job.address, hosts, arrivals)
        dismiss(members, before)
    return mpirun.returncode if mpirun.returncode >= 0 else 128 - mpirun.returncode
