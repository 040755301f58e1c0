"""A daemon's timers run up to a second late: after anything that wakes it, it sleeps for whole seconds.

So the schedd, woken by a submit, counts the new job a full second later, and the negotiator asks for it later still.
And a startd reports a slot as taken only after the next cycle has matched it again, which costs that job a second.
We wake each once a second, in the order in which a job needs them, with a signal that means nothing to them.

Fault of: HTCondor 25.14.1
Shown by: benchmarks/latency.py::dag
"""

import os
import signal
import threading
import time
from contextlib import suppress
from typing import NoReturn

from entrypoint.system import processes

# How far into each second. By then time() has turned.
SCHEDD, STARTD = ("condor_schedd", 0.02), ("condor_startd", 0.02)
# Late, so that the second's one cycle is still to be had when a job comes: see new_jobs.py.
NEGOTIATOR = "condor_negot", 0.85
ROUNDS = 30  # between two searches for the process


def _wake_for_a_while(daemon: str, offset: float) -> None:
    pids: list[int] = []
    with suppress(ProcessLookupError):
        for _ in range(ROUNDS):
            time.sleep(1 - (time.time() - offset) % 1)
            pids = pids or list(processes.find(daemon))  # it may have started only in this second
            for pid in pids:
                os.kill(pid, signal.SIGCHLD)


def wake(daemon: str, offset: float) -> NoReturn:
    while True:
        _wake_for_a_while(daemon, offset)


def wake_after(change: threading.Event, daemon: str, offset: float) -> NoReturn:
    """After its first report an idle worker has nothing to report, so its startd is left to sleep."""
    while True:
        _wake_for_a_while(daemon, offset)
        change.wait()
        change.clear()
        processes.send(signal.SIGCHLD, daemon)  # we may have heard of the change only in the next second
