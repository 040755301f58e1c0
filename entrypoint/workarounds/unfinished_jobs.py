"""A WAIT_FOR_ALL parallel job that loses a node after node 0 has ended counts as completed, without that node's output.

Its log does not say that it has ended, so whoever follows that still waits. 90-workaround-unfinished-jobs.conf keeps it
in the queue, and we make it idle again.

Fault of: HTCondor 25.14.1
Shown by: tests/pool/test_parallel.py::test_a_parallel_job_runs_again_when_it_loses_a_node_after_node_0_has_ended
"""

import threading
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system.messages import say

IDLE_AGAIN = ("JobStatus", "1", "CompletionDate", "0", "JobFinishedHookDone", "-1")
PAUSE = 5  # for the schedd to start, or to answer again


def _run_again() -> bool:
    """Say whether that worked. Only a cluster's first job hears from the shadow."""
    found = tools.run("condor_q", "-allusers", "-constraint", "ProcId == 0 && Unfinished", "-af", "ClusterId")
    for cluster in found.output.split():
        if not tools.run("condor_qedit", cluster, *IDLE_AGAIN).ok:
            return False
        say(f"handing back job {cluster}.0: it lost a node after its first had ended")
    return found.ok


def watch(job_ended: threading.Event) -> NoReturn:
    """The first look is for those that an earlier start left."""
    is_settled = False
    while True:
        job_ended.wait(None if is_settled else PAUSE)
        job_ended.clear()
        is_settled = _run_again()
