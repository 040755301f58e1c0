"""Hold a job that keeps taking its worker down, and not the jobs that went down with it.

A loss counts if the worker went without a word and then started again, as a container does that has crashed. One that
stays away may have lost its machine. After two losses a job shares a worker with no other such job
(config.d/52-guard.conf), so that the next are not the same company's.
"""

import queue
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NoReturn

from entrypoint.condor import gone, tools
from entrypoint.supervisor import lost_workers

LOOKS = 10  # a second apart, for the worker that has started again to be listed
SUSPECTED, HELD = 2, 4  # after this many losses
REASON = (
    f"The job keeps taking its worker down: {HELD} went down while it ran, the last {HELD - SUSPECTED} with no other "
    "such job on them. It may need more memory or disk than it requests. Fix that, then condor_release"
)
ALONE = 'strcat(OwnLimits, "suspect.on_", replaceall("[^0-9A-Za-z]", TARGET.Machine, "_"))'


def _count(job: str) -> None:
    limits = 'OwnLimits ?: (isString(ConcurrencyLimits) ? strcat(ConcurrencyLimits, ",") : "")'
    before, _, own_limits = tools.run("condor_q", job, "-af:V", "WorkersLost ?: 0", limits).output.partition(" ")
    if before.isdigit():
        lost = int(before) + 1
        kept = SUSPECTED if lost >= HELD else lost  # so that it has two more tries when it is released
        apart = ("OwnLimits", own_limits, "ConcurrencyLimits", ALONE) if lost == SUSPECTED else ()
        if lost >= HELD:
            tools.run("condor_hold", "-reason", REASON, job)
        tools.run("condor_qedit", job, "WorkersLost", str(kept), *apart)


def _crashed(jobs: Collection[str]) -> list[lost_workers.Claim]:
    """A parallel job is left out: it has too many workers for one's loss to say anything."""
    listed = tools.run("condor_q", *jobs, "-af:j", "LastRemoteHost", 'JobUniverse == 11 ? "" : LastPublicClaimId')
    last = lost_workers.claims(line for line in listed.output.splitlines() if "#" in line)
    restarts, told = lost_workers.restarts(), gone.announced()
    return [claim for claim in last if claim.outlived(restarts) and not claim.outlived(told)]


def watch(lost: queue.SimpleQueue[str]) -> NoReturn:
    looks: dict[str, int] = {}
    counted: dict[str, str] = {}  # the claim that each job was last counted for
    while True:
        time.sleep(1 if looks else 0)
        with suppress(queue.Empty):
            while True:
                looks[lost.get(block=not looks)] = LOOKS
        for claim in _crashed(looks):
            if counted.get(claim.job) != claim.id:
                counted[claim.job], looks[claim.job] = claim.id, 0
                _count(claim.job)
        looks = {job: left - 1 for job, left in looks.items() if left > 1}
