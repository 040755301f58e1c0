"""Hold a job that keeps taking its worker down, and not the jobs that went down with it.

A loss counts if the worker went without a word, and nobody told us that it was removed. After two, a job shares a
worker with no other such job (config.d/52-guard.conf), so the next losses are not the same company's.
"""

import queue
from collections.abc import Collection
from typing import NoReturn

from entrypoint.condor import tools

SUSPECTED, HELD = 2, 4  # after this many losses
REASON = (
    f"The job keeps taking its worker down: {HELD} went down while it ran, the last {HELD - SUSPECTED} with no other "
    "such job on them. It may need more memory or disk than it requests. Fix that, then condor_release"
)
ALONE = 'strcat(OwnLimits, "suspect.on_", replaceall("[^0-9A-Za-z]", TARGET.Machine, "_"))'


def count(jobs: Collection[str]) -> None:
    """A parallel job is left out: it has too many workers for one's loss to say anything."""
    limits = 'OwnLimits ?: (isString(ConcurrencyLimits) ? strcat(ConcurrencyLimits, ",") : "")'
    listed = tools.run("condor_q", *jobs, "-af:jV", "JobUniverse", "WorkersLost ?: 0", limits).output if jobs else ""
    for job, universe, before, own_limits in (line.split(maxsplit=3) for line in listed.splitlines()):
        if universe != "11" and before.isdigit():
            lost = int(before) + 1
            kept = SUSPECTED if lost >= HELD else lost  # so that it has two more tries when it is released
            apart = ("OwnLimits", own_limits, "ConcurrencyLimits", ALONE) if lost == SUSPECTED else ()
            tools.run("condor_qedit", job, "WorkersLost", str(kept), *apart)
            if lost >= HELD:
                tools.run("condor_hold", "-reason", REASON, job)


def watch(expired: queue.SimpleQueue[str]) -> NoReturn:
    while True:
        count({expired.get(), *(expired.get() for _ in range(expired.qsize()))})
