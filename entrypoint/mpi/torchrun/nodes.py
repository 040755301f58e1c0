"""What node 0 and the other nodes say to each other while torchrun runs."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from condorbox.rules.messages import Problem, say
from entrypoint.mpi import leader, link, outputs
from entrypoint.mpi.job_node import JobNode
from entrypoint.mpi.torchrun import program

STREAMS = {"out": sys.stdout.buffer, "err": sys.stderr.buffer}
BYTES = "latin-1"  # carries any output through JSON unchanged


def _tell(members: Sequence[leader.Member], order: Mapping[str, Any]) -> None:
    for member in members:
        if member.link:
            try:
                member.link.send(order)
            except link.LOST as error:
                leader.give_up(member, error)


def _watch(torchrun: program.Process, members: Sequence[leader.Member]) -> dict[int, int]:
    """Print the other nodes' output until all have ended. Return each node's status, in the order of their ends."""
    others = {member.link.connection: (member, member.link) for member in members if member.link}
    statuses: dict[int, int] = {}
    is_stopping = False
    while len(statuses) < len(members):
        for connection in wait(list(others), timeout=0.1):
            member, sender = others[connection]  # type: ignore[index]
            try:
                message = sender.receive()
            except link.LOST as error:
                program.stop(torchrun)
                leader.give_up(member, error)
            if "status" in message:
                statuses[member.number] = message["status"]
            else:
                STREAMS[message["stream"]].write(message["text"].encode(BYTES))
                STREAMS[message["stream"]].flush()
        if torchrun.poll() is not None:
            statuses[0] = torchrun.returncode
        if any(statuses.values()) and not is_stopping:
            is_stopping = True
            program.stop(torchrun)
            _tell(members, {"stop": True})
    return statuses


def lead(job: JobNode, command: Sequence[str]) -> int:
    before = outputs.listing()
    with tempfile.TemporaryDirectory(prefix=".mpi-") as private:
        members = leader.gather(job, program.NAME, Path(private, "invitation"), leader.Arrivals())
    with socket.socket(socket.AF_INET6 if ":" in job.address else socket.AF_INET) as reserved:
        # While we hold this port and do not listen, torchrun can take it, but no other job is dealt it.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind((job.address, 0))
        port = reserved.getsockname()[1]
        torchrun = program.start(job, command, job.address, port)
        _tell(members, {"address": job.address, "port": port})
        statuses = _watch(torchrun, members)
    leader.dismiss(members, before)
    for number, status in statuses.items():
        if status:
            say(f"torchrun ended with status {status} on node {number}")
            return status if status > 0 else 128 - status
    return 0


def _relay(torchrun: program.Process, first: link.Link) -> int:
    """Send node 0 the output of torchrun until that ends, and return its status."""
    assert torchrun.stdout and torchrun.stderr
    pipes = {torchrun.stdout.fileno(): "out", torchrun.stderr.fileno(): "err"}
    while True:
        status = torchrun.poll()  # before the last read, which empties each pipe
        for ready in wait([*pipes, first.connection], timeout=0.1):
            if not isinstance(ready, int):
                first.receive()
                program.stop(torchrun)
            elif text := os.read(ready, outputs.CHUNK):
                first.send({"stream": pipes[ready], "text": text.decode(BYTES)})
            else:
                del pipes[ready]
        if status is not None:
            return status


def serve(job: JobNode, command: Sequence[str], first: link.Link) -> None:
    before, meeting = outputs.listing(), first.receive()
    try:
        torchrun = program.start(job, command, meeting["address"], meeting["port"], subprocess.PIPE)
    except Problem as problem:
        first.send({"stream": "err", "text": f"condorbox: node {job.number}: {problem}\n".encode().decode(BYTES)})
        first.send({"status": 1})
    else:
        try:
            first.send({"status": _relay(torchrun, first)})
        finally:
            program.stop(torchrun)
    while "done" not in first.receive():
        pass  # an order to stop that came too late
    outputs.send(first, before)
