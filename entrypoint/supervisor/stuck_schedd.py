"""Restart a schedd that a workaround finds stuck, but only while no job would be the worse for it.

Batch jobs and DAGs carry on through a restart. Parallel jobs and local ones would start over.
"""

import signal
import threading
from collections.abc import Callable
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.supervisor.shadows import Shadows
from entrypoint.system import processes
from entrypoint.system.messages import say

FRAGILE = "member(JobUniverse, {11, 12}) && member(JobStatus, {2, 6, 7})"


def _would_harm(shadows: Shadows) -> bool:
    """The queue and our own processes tell. The head's list would not: it is empty after the head has restarted."""
    running = tools.run("condor_q", "-allusers", "-constraint", FRAGILE, "-af:j", "JobUniverse", timeout=60)
    alive = shadows.alive()
    rows = map(str.split, running.output.splitlines())
    return not running.ok or any(universe == "12" or job in alive for job, universe in rows)


def watch(seen: threading.Event, is_stuck: Callable[[], bool], shadows: Shadows) -> NoReturn:
    while True:
        seen.wait()
        seen.clear()
        if is_stuck() and not _would_harm(shadows):
            say("restarting the schedd, which is stuck on a lost worker's claim; running jobs carry on")
            processes.send(signal.SIGKILL, "condor_schedd")
