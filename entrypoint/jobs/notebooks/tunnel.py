"""A socket on the submit node that leads to a notebook's socket, and that only the notebook's owner can reach.

One ssh carries all of its connections, since condor_ssh_to_job is slow to start. It outlives whoever started it, and
hosting.py ends it together with the notebook.
"""

import fcntl
import os
import socket
import stat
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from condorbox.jobs.model import NOTEBOOK
from entrypoint.jobs import finding
from entrypoint.jobs.listing.records import Attempt
from entrypoint.jobs.notebooks import ATTACH
from entrypoint.system import paths

TMP, PREFIX = paths.RUN / "tmp", "notebooks-"
SECONDS = 10


def _own_folder() -> Path:
    """Every account can write in TMP, so another could have taken any fixed name."""
    for each in sorted(TMP.glob(f"{PREFIX}*")):
        with suppress(FileNotFoundError):
            if (facts := each.lstat()).st_uid == os.getuid() and facts.st_mode == stat.S_IFDIR | 0o700:
                return each
    return Path(tempfile.mkdtemp(prefix=PREFIX, dir=TMP))


def connect(cluster: int) -> socket.socket | None:
    """None unless the tunnel is open."""
    connection = socket.socket(socket.AF_UNIX)
    if not connection.connect_ex(f"{_own_folder()}/{cluster}.socket"):
        return connection
    connection.close()
    return None


def _is_open(cluster: int) -> bool:
    if connection := connect(cluster):
        connection.close()
    return bool(connection)


def _start_ssh(task: Attempt, stem: str, output: int) -> None:
    os.ftruncate(output, 0)
    Path(f"{stem}.control").unlink(missing_ok=True)
    options = ["-M", "-S", f"{stem}.control", "-oStreamLocalBindUnlink=yes"]
    command = [str(paths.LIBEXEC / "condor_ssh_to_job"), finding.condor_id(task), *options, f"exec {NOTEBOOK} {ATTACH}"]
    variables, nothing = os.environ | {"TMP": str(_own_folder())}, subprocess.DEVNULL
    subprocess.Popen(command, stdin=nothing, stdout=output, stderr=nothing, env=variables, start_new_session=True)


def _forward(stem: str, far: str) -> None:
    command = [str(paths.LIBEXEC / "ssh"), "-F", "none", "-S", f"{stem}.control", "-O", "forward"]
    with suppress(subprocess.TimeoutExpired):
        subprocess.run([*command, "-L", f"{stem}.socket:{far}", "job"], capture_output=True, timeout=SECONDS)


def advance(task: Attempt) -> bool:
    """Take the next step towards an open tunnel, without waiting. Return whether it is open."""
    if _is_open(task.cluster):
        return True
    stem = f"{_own_folder()}/{task.cluster}"
    with open(f"{stem}.output", "a+", errors="replace") as output:
        try:
            fcntl.flock(output, fcntl.LOCK_EX | fcntl.LOCK_NB)  # ssh has this file as its stdout, and keeps the lock
        except BlockingIOError:
            output.seek(0)
            if (said := output.read()).endswith("\n"):  # once JupyterLab listens, the job says where
                _forward(stem, said.splitlines()[-1])
        else:
            _start_ssh(task, stem, output.fileno())
    return _is_open(task.cluster)


def forget(cluster: int) -> None:
    for each in _own_folder().glob(f"{cluster}.*"):
        each.unlink(missing_ok=True)
