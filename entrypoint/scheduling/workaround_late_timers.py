"""A daemon's timers run up to a second late: after anything that wakes it, it sleeps for whole seconds.

So the schedd, woken by a submit, counts the new job a full second later, and the negotiator asks for it later still.
We wake each once a second, in the order in which a job needs them, with a signal that means nothing to them.

Fault of: HTCondor 25.14.1
Shown by: benchmarks/latency.py::dag
"""

import os
import signal
import time
from contextlib import suppress
from typing import NoReturn

from entrypoint.system import processes

# How far into each second. By then time() has turned, and for the negotiator, the schedd has reported.
SCHEDD, NEGOTIATOR = ("condor_schedd", 0.02), ("condor_negot", 0.1)
ROUNDS = 30  # between two searches for the process


def wake(daemon: str, offset: float) -> NoReturn:
    while True:
        pids = list(processes.find(daemon))
        with suppress(ProcessLookupError):
            for _ in range(ROUNDS if pids else 1):
                time.sleep(1 - (time.time() - offset) % 1)
                for pid in pids:
                    os.kill(pid, signal.SIGCHLD)
