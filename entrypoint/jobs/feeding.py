"""Pass our stdin to a running job, over the connection of condor_ssh_to_job. task.py has the other end."""

import subprocess
import time
from contextlib import suppress

from condorbox.jobs import stdin
from condorbox.jobs.model import ACTIVE, RUNNING
from condorbox.rules.messages import Problem
from entrypoint.jobs import finding
from entrypoint.jobs.following import Pace
from entrypoint.jobs.task import FEEDER, STDIN
from entrypoint.system import paths

PATIENCE = 60  # seconds in which a running job has to answer
READY = b"ready\n"
# task.py kills `cat` when the job has ended, or this connection would keep the slot. That is no failure of ours.
RECEIVE = f"""{paths.LIBEXEC}/sh -c '
    cd "$_CONDOR_SCRATCH_DIR" && echo $$ >{FEEDER} && [ -p {STDIN} ] && echo ready && exec cat >{STDIN}'; exit 0"""


def _send(job: str) -> bool | None:
    """Return whether all of it has arrived, or None if the job could not be reached and nothing was taken."""
    command = [str(paths.LIBEXEC / "condor_ssh_to_job"), job, RECEIVE]
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as ssh:
        assert ssh.stdin and ssh.stdout
        if READY not in ssh.stdout:
            return None
        with suppress(BrokenPipeError):
            for chunk in stdin.chunks():
                ssh.stdin.write(chunk)
    return ssh.returncode != 255


def feed(job: str) -> None:
    _, (task,) = finding.own(job, "feed it")
    pace, deadline = Pace(), time.monotonic() + PATIENCE
    while task.state in ACTIVE and time.monotonic() < deadline:
        if task.state != RUNNING:
            deadline = time.monotonic() + PATIENCE
        elif is_whole := _send(finding.condor_id(task) + ".0" * (task.nodes > 1)):
            return
        elif is_whole is not None:
            time.sleep(5)  # the connection also ends when the job is stopped
            deadline = 0
        time.sleep(max(0, pace.next_at - time.monotonic()))
        task = pace.look(lambda: finding.find(job)[1][0], 1) or task
    if task.state in ACTIVE:
        raise Problem("stdin could not be passed to the job's worker")
