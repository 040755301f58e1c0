"""Close a worker, and leave it to finish its jobs. Each step may be done again after a command that was killed."""

import re

from condorbox.engine import Container
from condorbox.pool.plan import SEAT_LABEL
from condorbox.pool.pool import DRAINING, Pool, is_draining
from condorbox.rules.layout import BUSYBOX, CLOSED, RETIRED

# With the daemon's name, it wins over any START of the user's.
CLOSING = "STARTD.START = false\nClosed = true\nSTARTD_ATTRS = $(STARTD_ATTRS), Closed"


def close(pool: Pool, worker: Container) -> None:
    script = f'echo "$0" >{CLOSED} && {BUSYBOX} killall -HUP condor_startd'
    pool.engine.execute(worker.name, [BUSYBOX, "sh", "-c", script, CLOSING])


def is_closed(pool: Pool, worker: Container) -> bool:
    return pool.engine.execute(worker.name, [BUSYBOX, "test", "-e", CLOSED]).status == 0


def job_count(pool: Pool, worker: Container) -> int:
    """The worker itself is asked, since the queue may be away. A starter without -f is the startd's self-test."""
    answer = pool.engine.execute(worker.name, [BUSYBOX, "ps", "-o", "args"])
    return len(set(re.findall(r"^\S*condor_starter -f .*", answer.output, re.MULTILINE)))


def can_drain(worker: Container) -> bool:
    """An earlier release's worker would not tell its successor what its jobs have."""
    return SEAT_LABEL in worker.labels


def retire(pool: Pool, worker: Container) -> None:
    """It has to be closed."""
    name = worker.name
    if not is_draining(worker):
        pool.engine.never_restart(name)
        pool.engine.rename(name, name := f"{name}{DRAINING}")
    pool.engine.execute(name, [BUSYBOX, "touch", RETIRED])
