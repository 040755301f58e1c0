"""A parallel job that loses all its slots but one in the second after its shadow starts runs on that one alone.

It then counts as completed. The shadow logs how many nodes it got just before it starts them. We have to kill it before
a short job can end, so this does not wait for the recovery cycle.

Fault of: HTCondor 25.14.1
Shown by: tests/parallel/test_parallel.py::test_a_parallel_job_never_runs_with_too_few_nodes
"""

import os
import queue
import re
import signal
from contextlib import suppress
from typing import NoReturn

from condorbox.rules.messages import say
from entrypoint.condor import tools
from entrypoint.condor.phrases import Phrase
from entrypoint.system import processes


def watch(counts: queue.SimpleQueue[re.Match[str]]) -> NoReturn:
    while True:
        if (count := counts.get())[1] == "1" and (shadow := Phrase.JOB_AND_PID.search(count.string)):
            job, pid = f"{shadow[1]}.{shadow[2]}", shadow[3].strip("()")
            is_short = tools.run("condor_q", job, "-af", "MaxHosts > 1").output == "true"
            if is_short and int(pid) in processes.find("condor_shadow"):
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
                say(f"requeueing job {job}: it lost a slot as it started")
