"""Restart a schedd that a workaround finds stuck. Batch jobs run on through that, but parallel jobs would not."""

import signal
import threading
from collections.abc import Callable
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system import processes
from entrypoint.system.messages import say


def watch(seen: threading.Event, is_stuck: Callable[[], bool], submit_name: str) -> NoReturn:
    ours = f'DedicatedScheduler == "DedicatedScheduler@{submit_name}@"'
    running = f'{ours} && JobUniverse == 11 && Activity == "Busy" && LastHeardFrom > time() - 45'
    while True:
        seen.wait()
        seen.clear()
        slots = tools.run("condor_status", "-constraint", running, "-af", "Name")
        if slots.ok and not slots.output and is_stuck():
            say("restarting the schedd, which is stuck on a lost worker's claim; running jobs carry on")
            processes.send(signal.SIGKILL, "condor_schedd")
