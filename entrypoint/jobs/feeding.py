"""Pass stdin to a running job, over the connection of condor_ssh_to_job. task.py has the other end."""

import os
import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress

from condorbox.jobs.model import ACTIVE, RUNNING
from condorbox.rules.messages import Problem
from entrypoint.jobs import finding
from entrypoint.jobs.task import FEEDER, STDIN
from entrypoint.jobs.waiting import Pace
from entrypoint.system import paths

PATIENCE = 60  # seconds in which a running job has to answer
READY = b"ready\n"
# task.py kills `cat` when the job has ended, or this connection would keep the slot.
RECEIVE = f"""{paths.LIBEXEC}/sh -c '
    cd "$_CONDOR_SCRATCH_DIR" && echo $$ >{FEEDER} && [ -p {STDIN} ] && echo ready && exec cat >{STDIN}'"""


def _send(job: str, data: Iterable[bytes]) -> bool:
    """Return whether the job could be reached. If the connection is lost after that, the job fails by itself."""
    command, pipe = [str(paths.LIBEXEC / "condor_ssh_to_job"), job, RECEIVE], subprocess.PIPE
    variables = os.environ | {"TMP": str(paths.RUN / "tmp")}  # the base may have no /tmp that we can write
    with (
        suppress(BrokenPipeError),
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=variables) as ssh,
    ):
        assert ssh.stdin and ssh.stdout
        if READY not in ssh.stdout:
            return False
        for chunk in data:
            ssh.stdin.write(chunk)
            ssh.stdin.flush()
    return True


def feed(job: str, data: Iterable[bytes]) -> None:
    _, (task, *others) = finding.own(job, "feed it")
    if others or not task.folder or task.retry is not None:  # of ours, only a job with stdin cannot be retried
        raise Problem(f"job {job} was not submitted to have its stdin fed")
    pace, deadline = Pace(), time.monotonic() + PATIENCE
    while task.state in ACTIVE:
        if task.state != RUNNING:
            deadline = time.monotonic() + PATIENCE
        elif time.monotonic() > deadline:
            raise Problem("stdin could not be passed to the job's worker")
        elif _send(finding.condor_id(task) + ".0" * (task.nodes > 1), data):
            return
        time.sleep(max(0, pace.next_at - time.monotonic()))
        task = pace.look(lambda: finding.find(job)[1][0], 1) or task
