"""A parallel job that is in the queue when the schedd starts never runs.

As the schedd loads its queue, a job that inherits its universe from its cluster is not marked as parallel.
So libexec/start-schedd first moves that attribute from each such cluster to its jobs. The result is an
ordinary queue, which any HTCondor reads.

Fault of: HTCondor 25.14.1
Shown by: tests/recovery/test_faults.py::test_a_killed_daemon_returns_but_a_killed_master_ends_the_container
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

# The queue is a log of records: 101 makes an ad, 103 sets an attribute. A cluster is job -1.
PARALLEL_CLUSTER = re.compile(rb"103 0*(\d+)\.-1 JobUniverse 11\n")
NEW_JOB = re.compile(rb"101 ((\d+)\.\d+) .*\n")


def moved(records: Iterable[bytes], clusters: set[bytes]) -> Iterator[bytes]:
    for record in records:
        if not PARALLEL_CLUSTER.fullmatch(record):
            yield record
        if (job := NEW_JOB.fullmatch(record)) and job[2] in clusters:
            yield b"103 %s JobUniverse 11\n" % job[1]


def rewrite(queue: Path) -> None:
    """The queue is replaced in one step, and only by a whole copy."""
    copy, stored = queue.with_suffix(".rewritten"), queue.stat()
    copy.unlink(missing_ok=True)
    try:
        with queue.open("rb") as old, open(os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as new:
            clusters = {found[1] for found in map(PARALLEL_CLUSTER.fullmatch, old) if found}
            old.seek(0)
            new.writelines(moved(old, clusters))
            new.flush()
            os.fchown(new.fileno(), stored.st_uid, stored.st_gid if os.geteuid() == 0 else -1)
            os.fsync(new.fileno())
        copy.replace(queue)
    finally:
        copy.unlink(missing_ok=True)


if __name__ == "__main__":
    rewrite(Path(sys.argv[1]))
