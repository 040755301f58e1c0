"""Rid the schedd of parallel jobs' claims on workers that are gone.

HTCondor 25.14 never forgets such a claim. It tries again and again to give it back, and answers nobody for
10 s each time. And a schedd that starts with a running job on such a claim looks for the slot once a minute for ever,
since it checks the job's lease only as it starts. Only a restart clears either. Batch jobs run on through that, but
parallel jobs would not.
"""

import signal
import threading
from collections.abc import Callable

from entrypoint import condor
from entrypoint.messages import say
from entrypoint.supervisor import processes


def a_lease_has_ended() -> bool:
    ended = "JobUniverse == 11 && JobStatus == 2 && time() > LastJobLeaseRenewal + JobLeaseDuration"
    return bool(condor.run("condor_q", "-allusers", "-constraint", ended, "-af", "ClusterId").output)


# What the schedd logs, and whether a restart would help yet.
SYMPTOMS: dict[bytes, Callable[[], bool]] = {
    b"ERROR in releaseClaim(): canot connect": lambda: True,
    b"Dedicated Scheduler:: couldn't find machine": a_lease_has_ended,
}


def watch(seen: threading.Event, is_stuck: Callable[[], bool], submit_name: str) -> None:
    ours = f'DedicatedScheduler == "DedicatedScheduler@{submit_name}@"'
    running = f'{ours} && JobUniverse == 11 && Activity == "Busy" && LastHeardFrom > time() - 45'
    while seen.wait():
        seen.clear()
        slots = condor.run("condor_status", "-constraint", running, "-af", "Name")
        if slots.ok and not slots.output and is_stuck():
            say("restarting the schedd, which is stuck on a lost worker's claim; running jobs carry on")
            processes.send(signal.SIGKILL, "condor_schedd")
