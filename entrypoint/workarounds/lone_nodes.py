"""A parallel job that loses all its slots but one in the second after its shadow starts runs on that one alone.

It then counts as completed. The shadow logs how many it got just before it starts them, so we kill it.

Fault of: HTCondor 25.14.1
Shown by: tests/pool/test_parallel.py::test_a_parallel_job_never_runs_with_too_few_nodes
"""

import os
import queue
import re
import signal
from contextlib import suppress
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system import processes
from entrypoint.system.messages import say

# In the shadows' log. We have to see the second sooner than a short job can end.
STARTING, SYMPTOM = b"Initializing a PARALLEL shadow", b"Shadow started; 1 machines gotten"


def watch(lines: queue.SimpleQueue[bytes]) -> NoReturn:
    while True:
        for job, pid in re.findall(r"^\S+ \S+ \((\d+\.0)\) \((\d+)\): #1", lines.get().decode(errors="replace")):
            is_short = tools.run("condor_q", job, "-af", "MaxHosts > 1").output == "true"
            if is_short and int(pid) in processes.find("condor_shadow"):
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
                say(f"handing back job {job}: it lost a slot as it started")
