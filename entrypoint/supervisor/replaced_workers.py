"""Run a job again as soon as its worker is known to have restarted, as after a reboot, and not when its lease ends.

A shadow looks for its job at the old startd's address, where nothing answers any more.
"""

import queue
import re
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system.messages import say

SYMPTOM = b"locateStarter(): "  # in the shadows' log, after each attempt that fails


def stranded(jobs: str, workers: str) -> list[str]:
    """From lines of `ID SLOT@WORKER CLAIM`, and of `WORKER START`. A claim is `ADDRESS#START#...`, by one clock."""
    started = {name: int(time) for name, time in map(str.split, workers.splitlines())}
    running = ((job, slot.rpartition("@")[2], claim) for job, slot, claim in map(str.split, jobs.splitlines()))
    return [job for job, worker, claim in running if started.get(worker, 0) > int(claim.split("#")[1])]


def watch(failures: queue.SimpleQueue[bytes]) -> NoReturn:
    while True:
        lines = [failures.get(), *(failures.get() for _ in range(failures.qsize()))]
        lost = set(re.findall(r"\((\d+\.\d+)\) \(\d+\)", b"\n".join(lines).decode(errors="replace")))
        running = "JobStatus == 2 && isString(RemoteHost) && isString(PublicClaimId)"
        jobs = tools.run("condor_q", "-allusers", "-constraint", running, "-af:j", "RemoteHost", "PublicClaimId")
        workers = tools.run(
            "condor_status", "-constraint", 'SlotType != "Dynamic"', "-af", "Machine", "DaemonStartTime"
        )
        if gone := sorted(lost.intersection(stranded(jobs.output, workers.output))):
            say(f"handing back job {', '.join(gone)}: its worker has restarted")
            tools.run("condor_vacate_job", "-fast", *gone)
