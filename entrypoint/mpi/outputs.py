"""Bring the files that ranks wrote on other workers to node 0, whose sandbox alone goes back to the user."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from entrypoint.guard.results import HTCONDORS
from entrypoint.mpi.link import Link

CHUNK = 1024**2
Listing = Mapping[str, tuple[int, int]]
# The leader's invitation, and Open MPI's session folders, which are here since the sandbox is also TMPDIR.
MPIS_OWN = re.compile(r"\.mpi-\w{8}/invitation|(ompi|prte|prted|prterun)\.[^/]*\d/.*")


def listing() -> Listing:
    """The time and size of each file in the sandbox, less HTCondor's and MPI's own."""
    if not Path().samefile(os.environ["_CONDOR_SCRATCH_DIR"]):
        return {}  # the job runs in a shared folder, where every rank's files are in their place already
    names = (name for name in map(str, Path().rglob("*")) if not name.startswith(HTCONDORS))
    stats = {name: os.stat(name) for name in names if os.path.isfile(name) and not MPIS_OWN.fullmatch(name)}
    return {name: (stat.st_mtime_ns, stat.st_size) for name, stat in stats.items()}


def changed(before: Listing) -> list[str]:
    return [name for name, now in listing().items() if before.get(name) != now]


def send(link: Link, before: Listing) -> None:
    for name in changed(before):
        link.send({"file": name, "mode": os.stat(name).st_mode & 0o777})
        with open(name, "rb") as file:
            while chunk := file.read(CHUNK):
                link.connection.send_bytes(chunk)
        link.connection.send_bytes(b"")
    link.send({"file": None})


def receive(link: Link, node: int, taken: set[str]) -> None:
    """A name that another worker has written too gets the node's number, so that neither file is lost."""
    while (message := link.receive()).get("file", True):
        if "file" not in message:
            continue  # a late word of a daemon's end
        path = Path(f"{message['file']}.node{node}" if message["file"] in taken else message["file"])
        taken.add(str(path))
        with ExitStack() as stack:
            inside = path.resolve().is_relative_to(Path.cwd())
            if inside:
                path.parent.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(open(path if inside else os.devnull, "wb"))
            while chunk := link.connection.recv_bytes():
                file.write(chunk)
        if inside:
            path.chmod(message["mode"])
