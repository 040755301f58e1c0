"""Run a job again as soon as its worker is known to be gone, and not when its lease ends.

We know when the worker said so as it stopped, when the head was told, or when another has started under its name.
The job's shadow cannot know, so it would go on calling, even when told to vacate the job. When a shadow is killed,
the schedd puts its job back in the queue.
"""

import os
import signal
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from entrypoint.condor import addresses, gone, tools
from entrypoint.supervisor.shadows import Shadows
from entrypoint.system.messages import say
from entrypoint.workarounds import lost_claims

PERIOD = 3


@dataclass(frozen=True)
class Claim:
    job: str  # its shadow's, which for a parallel job is the first
    slot: str
    id: str  # ADDRESS#TIME#..., with the time at which its startd started

    def outlived(self, endings: Mapping[str, int]) -> bool:
        """By each of these times, any earlier startd of that name, host or address had ended."""
        address = addresses.of_claim(self.id)
        started = self.id.removeprefix(address).split("#")[1]
        names = (_startd(self.slot), gone.of_host(self.slot), gone.of_startd(address))
        return any(endings.get(name, 0) > int(started) for name in names)


def _startd(slot: str) -> str:
    """Its name is the host's, unless several run there."""
    return slot.split("@", 1)[-1]


def claims(lines: Iterable[str]) -> list[Claim]:
    """From lines of `JOB SLOT,... CLAIM,...`."""
    rows = ((job, slots.split(","), ids.split(",")) for job, slots, ids in map(str.split, lines))
    return [Claim(job, slot, each) for job, slots, ids in rows for slot, each in zip(slots, ids, strict=False)]


def in_use() -> list[Claim]:
    job = 'strcat(ClusterId, ".", JobUniverse == 11 ? 0 : ProcId)'
    slots, ids = "RemoteHosts ?: RemoteHost", "PublicClaimIds ?: PublicClaimId"
    running = f"member(JobStatus, {{2, 6, 7}}) && isString({slots}) && isString({ids})"
    return claims(
        tools.run("condor_q", "-allusers", "-constraint", running, "-af", job, slots, ids).output.splitlines()
    )


def restarts() -> dict[str, int]:
    slots = tools.run("condor_status", "-constraint", 'SlotType != "Dynamic"', "-af", "Name", "DaemonStartTime")
    return dict(sorted((_startd(name), int(at)) for name, at in map(str.split, slots.output.splitlines())))


def watch(shadows: Shadows) -> NoReturn:
    heard: dict[str, int] = {}
    while True:
        time.sleep(PERIOD)
        if not (alive := shadows.alive()):
            continue
        before, heard = heard, gone.announced()
        # A worker's namesake is no proof for a job whose own worker still answers.
        failed = {job for job, shadow in alive.items() if shadow.has_failed}
        news = heard.items() - before.items() or (heard and any(each.is_disconnected for each in alive.values()))
        if not (failed or news):
            continue
        started = restarts() if failed else {}
        stranded = [
            c for c in in_use() if c.job in alive and (c.outlived(heard) or (c.job in failed and c.outlived(started)))
        ]
        lost_claims.release([claim.id for claim in stranded])  # or the job would be sent there again
        still = shadows.alive()
        for job in sorted({claim.job for claim in stranded if still.get(claim.job) is alive[claim.job]}):
            say(f"handing back job {job}: the worker that ran it has gone, or has started again")
            with suppress(ProcessLookupError):
                os.kill(alive[job].pid, signal.SIGKILL)
            shadows.lost.put(job)
