"""A schedd that starts takes a job's lease for ended before its worker does, and runs the job twice at once.

It counts from the last renewal that it stored. It stores one only every few minutes, and each reconfig puts that off.
The worker counts from when the schedd went away. So libexec/start-schedd first writes that time into the queue.

Fault of: HTCondor 25.14.1
Shown by: tests/recovery/test_faults.py::test_a_job_is_found_again_though_the_schedd_stored_no_renewal_of_its_lease
"""

import mmap
import os
import re
import time
from pathlib import Path

from entrypoint.system import paths

TOUCH_SECONDS = 5  # a schedd touches its log this often: see config.d/70-faults.conf
# The queue is a log of records, of which 103 sets an attribute.
STATUS = re.compile(rb"\n103 (\S+) JobStatus (\d)(?=\n)")
RENEWAL = re.compile(rb"\n103 (\S+) LastJobLeaseRenewal (\d{10})(?=\n)")
RUNNING = (b"2", b"6", b"7")


def renew(queue: Path, at: int) -> None:
    """Only digits change, so the queue needs no more space, and is sound wherever this stops."""
    with queue.open("r+b") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as log:
        statuses = {record[1]: record[2] for record in STATUS.finditer(log)}
        for record in RENEWAL.finditer(log):
            if statuses.get(record[1]) in RUNNING and int(record[2]) < at:
                os.pwrite(file.fileno(), b"%d" % at, record.start(2))


if __name__ == "__main__":
    went_away = (paths.LOG / "SchedLog").stat().st_ctime + TOUCH_SECONDS
    renew(paths.SPOOL / "job_queue.log", int(min(time.time(), went_away)))
