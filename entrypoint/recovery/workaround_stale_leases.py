"""A schedd that starts takes a job's lease for ended before its worker does, and runs the job twice at once.

It counts from the last renewal that it stored. It stores one only every 40 s, and each reconfig puts that off.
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
WRITTEN = paths.LOG / "leases-renewed"  # an empty file, which has the time that we last wrote
# The queue is a log of records, of which 103 sets an attribute.
STATUS = re.compile(rb"\n103 (\S+) JobStatus (\d)(?=\n)")
RENEWAL = re.compile(rb"\n103 (\S+) LastJobLeaseRenewal (\d{10})(?=\n)")
RUNNING = (b"2", b"6", b"7")


def renew(queue: Path, since: float, at: int) -> None:
    """A job with no renewal since the schedd's last start has had no shadow, so its lease has to run out.

    Only digits change, so the queue needs no more space, and is sound wherever this stops.
    """
    with queue.open("r+b") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as log:
        statuses = {record[1]: record[2] for record in STATUS.finditer(log)}
        for record in RENEWAL.finditer(log):
            if statuses.get(record[1]) in RUNNING and since < int(record[2]) < at:
                os.pwrite(file.fileno(), b"%d" % at, record.start(2))


if __name__ == "__main__":
    # It is before this second, so that the next schedd's own renewals are all later.
    went_away = int(min(time.time() - 1, (paths.LOG / "SchedLog").stat().st_ctime + TOUCH_SECONDS))
    renew(paths.QUEUE_LOG, WRITTEN.stat().st_mtime if WRITTEN.exists() else 0, went_away)
    WRITTEN.touch()
    os.utime(WRITTEN, (went_away, went_away))
