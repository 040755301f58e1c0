"""Rid the schedd of parallel jobs' claims on workers that are gone.

HTCondor 25.14 never forgets such a claim. It tries again and again to give it back, and answers nobody for
10 s each time. Only a restart clears it. Batch jobs run on through that, but parallel jobs would not.
"""

import signal
import threading

from entrypoint import condor
from entrypoint.messages import say
from entrypoint.supervisor import processes

SYMPTOM = b"ERROR in releaseClaim(): canot connect"


def watch(seen: threading.Event, submit_name: str) -> None:
    ours = f'DedicatedScheduler == "DedicatedScheduler@{submit_name}@"'
    running = f'{ours} && JobUniverse == 11 && Activity == "Busy" && LastHeardFrom > time() - 45'
    while seen.wait():
        seen.clear()
        slots = condor.run("condor_status", "-constraint", running, "-af", "Name")
        if slots.ok and not slots.output:
            say("restarting the schedd, which is stuck on a lost worker's claim; running jobs carry on")
            processes.send(signal.SIGKILL, "condor_schedd")
