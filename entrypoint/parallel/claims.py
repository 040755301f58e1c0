"""Give back the slots of parallel jobs when none waits. config.d/55-parallel.conf says how."""

import signal
import threading
import time
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system import paths, processes

WAITING = "JobUniverse == 11 && JobStatus == 1"
FILE = paths.RUN / "release-claims.conf"
SECONDS = 2  # for a claim to count as unused, and be released


def release_unused() -> None:
    waiting = tools.run("condor_q", "-allusers", "-constraint", f"{WAITING} && Deferred =!= true", "-af", "ClusterId")
    if waiting.ok and not waiting.output:
        try:
            FILE.write_text("UNUSED_CLAIM_TIMEOUT = 1\n")
            processes.send(signal.SIGHUP, "condor_schedd")
            time.sleep(SECONDS)
        finally:
            FILE.write_text("")
            processes.send(signal.SIGHUP, "condor_schedd")


def release(job_ended: threading.Event) -> NoReturn:
    while True:
        job_ended.wait()
        job_ended.clear()
        time.sleep(1)  # the schedd counts whole seconds, and sets no timer for a claim that has been unused for 0
        release_unused()
