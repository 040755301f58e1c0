"""Run a job again as soon as its worker is known to be gone, as after a reboot, and not when its lease ends.

Its shadow cannot know that, so it would go on calling the old startd, even when told to vacate the job. When a
shadow is killed, the schedd puts its job back in the queue.
"""

import os
import queue
import re
import signal
from collections.abc import Iterable
from contextlib import suppress
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system import paths, processes
from entrypoint.system.messages import say

SYMPTOM = b"locateStarter(): "  # in the shadows' log, after each attempt that fails
REMOVED = paths.RUN / "removed-workers"  # `condorbox up` adds a line of WORKER TIME for each that it has removed


def _startd(slot: str) -> str:
    """Its name is the host's, unless several run there."""
    return slot.split("@", 1)[-1]


def stranded(jobs: Iterable[str], endings: Iterable[str]) -> set[str]:
    """From lines of `ID SLOT CLAIM`, and of `[SLOT@]STARTD TIME`: by then, any earlier startd of that name had ended.

    A claim is `ADDRESS#TIME#...`, with the time at which its startd started.
    """
    ended = dict(sorted((_startd(name), int(time)) for name, time in map(str.split, endings)))
    running = map(str.split, jobs)
    return {job for job, slot, claim in running if ended.get(_startd(slot), 0) > int(claim.split("#")[1])}


def watch(failures: queue.SimpleQueue[bytes]) -> NoReturn:
    while True:
        lines = [failures.get(), *(failures.get() for _ in range(failures.qsize()))]
        shadows = dict(re.findall(r"\((\d+\.\d+)\) \((\d+)\)", b"\n".join(lines).decode(errors="replace")))
        running = "JobStatus == 2 && isString(RemoteHost) && isString(PublicClaimId)"
        jobs = tools.run("condor_q", "-allusers", "-constraint", running, "-af:j", "RemoteHost", "PublicClaimId")
        workers = tools.run("condor_status", "-constraint", 'SlotType != "Dynamic"', "-af", "Name", "DaemonStartTime")
        endings = workers.output.splitlines() + (REMOVED.read_text().splitlines() if REMOVED.exists() else [])
        alive = set(processes.find("condor_shadow"))
        for job in sorted(stranded(jobs.output.splitlines(), endings)):
            if (pid := int(shadows.get(job, 0))) in alive:
                say(f"handing back job {job}: the worker that ran it has been restarted or removed")
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
