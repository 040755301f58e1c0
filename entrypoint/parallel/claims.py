"""Get slots for a parallel job that waits, and give them back when none does. config.d/55-parallel.conf says how."""

import signal
import subprocess
import threading
import time
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system import paths, processes

WAITING = "JobUniverse == 11 && JobStatus == 1"
FILE = paths.RUN / "release-claims.conf"
RESERVATION = paths.RUN / "reservation.conf"
SECONDS = 2  # for a claim to count as unused, and be released


def reserve(job_waits: threading.Event) -> NoReturn:
    while True:
        job_waits.wait()
        subprocess.run([paths.LIBEXEC / "run-module", "entrypoint.parallel.reservation"], check=True)
        job_waits.clear()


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
