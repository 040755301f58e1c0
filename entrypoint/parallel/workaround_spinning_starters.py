"""A starter that is told to stop a parallel job's node just as that ends tries to signal it for ever.

It fills its log and keeps its slot. The node was over and no longer wanted, so we kill the starter.

Fault of: HTCondor 25.14.1
Shown by: tests/parallel/test_parallel.py::test_a_starter_that_cannot_signal_its_node_frees_the_slot
"""

import queue
import re
from collections import Counter
from typing import NoReturn

from condorbox.rules.messages import say
from entrypoint.condor.phrases import Phrase
from entrypoint.guard import jobs, procfs

REPEATS = 100  # any other starter logs the failure once or twice


def watch(lines: queue.SimpleQueue[re.Match[str]]) -> NoReturn:
    while True:
        batch = [lines.get(), *(lines.get() for _ in range(lines.qsize()))]
        counts = Counter(int(start[1]) for line in batch if (start := Phrase.PID.search(line.string)))
        for pid, count in counts.items():
            # A job can get text into the log, so it must also be true that this starter's job has ended.
            is_idle = count >= REPEATS and not any(each.parent == pid and each.threads for each in procfs.everyone())
            if is_idle and procfs.name(pid) == "condor_starter":
                say(f"killing starter {pid}: it is stuck, and its job has ended")
                jobs.kill_starters([pid])
