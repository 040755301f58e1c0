"""A job whose match is dropped before it starts is not offered to the negotiator again, for up to 20 minutes.

It stays marked as matched until the schedd next sorts its queue. Touching any job's priority has it do that.

Fault of: HTCondor 25.14.1
Shown by: tests/soak/test_soak.py::test_no_honest_job_is_harmed
"""

import queue
import re
import time
from typing import NoReturn

from entrypoint.condor import tools

SYMPTOM = b") deleted"  # in the schedd's log, after a match's slot, its user and its last job
PAUSE, MOST_JOBS = 5, 1000


def watch(dropped: queue.SimpleQueue[bytes]) -> NoReturn:
    while True:
        first = dropped.get()
        time.sleep(PAUSE)
        lines = b"\n".join([first, *(dropped.get() for _ in range(dropped.qsize()))]).decode(errors="replace")
        jobs = re.findall(r"Match record .*, (\d+\.\d+)\) deleted", lines)[-MOST_JOBS:]
        states = tools.run("condor_q", *jobs, "-af:j", "JobStatus").output if jobs else ""
        if idle := re.search(r"^(\S+) 1$", states, re.MULTILINE):
            tools.run("condor_prio", "+0", idle[1])
