"""Connections to the leader. Both ends prove that they know the job's secret."""

import json
import os
import socket
import tempfile
from dataclasses import asdict, dataclass
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any

from condorbox.rules.messages import Problem
from entrypoint.condor import tools
from entrypoint.system import network

LOST = (EOFError, OSError, AuthenticationError)
IN_SPOOL = "mpi-invitation"
SILENCE_SECONDS = 20  # after which a peer counts as lost


class Link:
    """JSON messages over a socket that notices a peer who has vanished."""

    def __init__(self, connected: socket.socket) -> None:
        network.keep_alive(connected, 4)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, SILENCE_SECONDS * 1000)
        self.connection = Connection(connected.detach())

    def send(self, message: Any) -> None:
        self.connection.send_bytes(json.dumps(message).encode())

    def receive(self) -> Any:
        return json.loads(self.connection.recv_bytes())


@dataclass(frozen=True)
class Invitation:
    address: str
    port: int
    secret: str

    def connect(self) -> Link:
        link = Link(socket.create_connection((self.address, self.port), timeout=5))
        answer_challenge(link.connection, self.secret.encode())
        deliver_challenge(link.connection, self.secret.encode())
        return link

    def admit(self, connected: socket.socket) -> Link:
        link = Link(connected)
        deliver_challenge(link.connection, self.secret.encode())
        answer_challenge(link.connection, self.secret.encode())
        return link

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))


def parse(text: str) -> Invitation:
    return Invitation(**json.loads(text))


def _in_spool() -> str:
    return f"{os.environ['_CONDOR_REMOTE_SPOOL_DIR']}/{IN_SPOOL}"


def publish(path: Path) -> None:
    # An earlier run's is put in the sandbox with the rest of the spool folder, and would go back as output.
    Path(os.environ["_CONDOR_SCRATCH_DIR"], IN_SPOOL).unlink(missing_ok=True)
    reply = tools.run("condor_chirp", "put", "-perm", "600", str(path), _in_spool(), timeout=120)
    if not reply.ok:
        raise Problem(f"cannot write to the job's spool folder on the submit node: {reply.errors}")


def fetch() -> Invitation | None:
    """None until the leader has published one. It may also be left from an earlier run of the job."""
    with tempfile.NamedTemporaryFile("r") as file:
        tools.run("condor_chirp", "fetch", _in_spool(), file.name, timeout=120)
        try:
            return parse(file.read())
        except ValueError:
            return None
