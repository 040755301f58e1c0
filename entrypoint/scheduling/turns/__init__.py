"""What the negotiator alone does not do for fair turns. config.d/62-turns.conf has the rest.

A submit node keeps a slot for its user's next job, so it is told when another user waits. And each slot that comes
free would go to a small job, so room is kept free for a large one, or for a parallel job.
"""

import subprocess
import threading
from typing import NoReturn

from entrypoint.scheduling import pace
from entrypoint.system import paths

PERIOD = 1


def watch(parallel_job_waits: threading.Event) -> NoReturn:
    """A separate process does the work, and only while jobs wait, since the bindings take much memory."""
    waited = False
    while True:
        is_urgent, waits = parallel_job_waits.wait(PERIOD), bool(pace.counted("TotalIdleJobs"))
        if is_urgent or (waits and waited):
            subprocess.run([paths.LIBEXEC / "run-module", __name__], check=True)
            parallel_job_waits.clear()
        waited = waits
