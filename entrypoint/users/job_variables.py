"""Hide the copies of jobs' variables that config.d/46-job-variables.conf cannot reach.

The schedd transforms each job, but not the ad that the jobs of one submit share, which anyone may ask it for.
It also leaves the description of a job factory readable to all.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from entrypoint.system import paths

TRANSFORM = "PrivateVariables"  # the schedd logs this name as it starts, and for each job that has variables
ATTRIBUTES = ("Environment", "Env")


def watch(submitted: threading.Event) -> NoReturn:
    """A separate process does the work, so that the supervisor sees no secret."""
    while True:
        submitted.wait()
        submitted.clear()
        while (done := subprocess.run([paths.LIBEXEC / "run-module", __name__])).returncode == os.EX_TEMPFAIL:
            time.sleep(1)
        done.check_returncode()


def hide() -> int:
    from entrypoint.condor import pool

    for digest in paths.SPOOL.glob("*/condor_submit.*.digest"):
        with suppress(FileNotFoundError):
            digest.chmod(0o600)
    try:
        for name in ATTRIBUTES:
            in_the_open = f'size({name}) > 0 && !regexp("^(strcat|_condor_priv)", unparse({name}))'
            for cluster in pool.clusters(in_the_open, [name]):
                number, value = cluster["ClusterId"], '""'
                # A job that an earlier release queued has no copy of its own, so this one is kept, as a private one.
                if pool.has_job(f"ClusterId == {number} && {in_the_open}"):
                    text = cluster[name].replace('"', '\\"')  # The schedd takes any other backslash as it stands.
                    pool.edit_cluster(number, value := f"_condor_privCluster{name}", f'"{text}"')
                pool.edit_cluster(number, name, value)
    except pool.Unavailable:  # the schedd is starting, or those jobs have just left the queue
        return os.EX_TEMPFAIL
    return 0


if __name__ == "__main__":
    sys.exit(hide())
