"""Stop a node. A worker first takes no new jobs, and gives its running ones time to finish."""

import os
import signal
import threading
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import NoReturn

from condorbox.rules import layout
from condorbox.rules.messages import say
from entrypoint.condor import tools
from entrypoint.settings import node
from entrypoint.stopping import workaround_idle_claims
from entrypoint.supervisor.master import STOP_SIGNALS, TICK, Master
from entrypoint.system import processes

BRIEF = 3  # the least time that the startd gets to answer
LAST_WAIT = 4  # for the requeue and a fast shutdown together. With the default drain, that fits Docker's 10 s
ALLOCATION_MARGIN = 30


def stop_before(allocation_end: int, drain_seconds: int) -> None:
    """Leave a borrowed machine before its time is up, so that its jobs are requeued and not lost with it."""
    signal.setitimer(
        signal.ITIMER_REAL, min(2**31, max(1, allocation_end - time.time() - drain_seconds - ALLOCATION_MARGIN))
    )


def stop_when_retired() -> NoReturn:
    """`condorbox up` closes a worker that it has replaced, and leaves it to finish its jobs."""
    while True:
        time.sleep(1)
        if os.path.exists(layout.RETIRED) and not any(processes.find("condor_starter")):
            say("this worker has been replaced, and its last job has ended")
            os.kill(os.getpid(), signal.SIGTERM)
            threading.Event().wait()


def stop(this: node.Node, master: Master, request: int) -> None:
    if request == signal.SIGALRM and this.allocation_end:
        say(f"the allocation ends in {max(0, this.allocation_end - time.time()):.0f} s")
    with suppress(OSError):  # the volume may be full
        node.STOPPING.touch()
    if startd := tools.local_address("startd"):
        _drain(master, startd, this.drain_seconds if this.role == "worker" and request != signal.SIGQUIT else 0)
    deadline = time.monotonic() + LAST_WAIT
    requeueing: AbstractContextManager[None] = nullcontext()
    if this.role == "worker":
        from entrypoint.stopping import requeue

        requeueing = requeue.running_jobs(Path(this.execute), deadline, is_borrowed=this.is_invited)
    with requeueing:
        # A fast shutdown ends a worker's jobs. A submit node's jobs run on until it returns.
        master.wait(deadline, lambda: master.send(signal.SIGQUIT))  # one that is only starting cannot be told yet
    master.wait(deadline)


def _drain(master: Master, startd: str, seconds: int) -> None:
    """We tell the startd directly, since the master would first wait 5 s. A slow startd is asked again."""
    say(f"stopping: taking no new jobs, and letting running ones finish for {seconds} s")
    deadline = time.monotonic() + seconds
    workaround_idle_claims.give_back(startd)
    while True:
        patience = max(BRIEF, min(tools.PATIENCE, deadline - time.monotonic() - BRIEF))
        if tools.run("condor_off", "-peaceful", "-master", "-addr", startd, timeout=patience).ok:
            break
        has_time = time.monotonic() + BRIEF < deadline
        if not has_time or not any(processes.find("condor_starter")) or master.tick() in STOP_SIGNALS:
            return
    master.wait(max(deadline, time.monotonic() + TICK), lambda: not tools.local_address("startd"))
