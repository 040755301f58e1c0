"""Run a job again as soon as its worker is known to be gone, and not when its lease ends.

We know when the worker said so as it stopped, when the head was told, when another has started under its name,
or when its pod is no more.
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
from entrypoint.settings.parsing import PORT
from entrypoint.supervisor.shadows import Shadows
from entrypoint.system import network
from entrypoint.system.messages import say
from entrypoint.workarounds import lost_claims

PERIOD = 3


@dataclass(frozen=True)
class Claim:
    job: str  # its shadow's, which for a parallel job is the first
    slot: str
    id: str  # ADDRESS#TIME#..., with the time at which its startd started

    @property
    def address(self) -> str:
        return addresses.of_claim(self.id)

    def outlived(self, endings: Mapping[str, int]) -> bool:
        """By each of these times, any earlier startd of that name, host or address had ended."""
        started = self.id.removeprefix(self.address).split("#")[1]
        host, endpoint = gone.of_host(self.slot), addresses.endpoint(self.address)
        names = (_startd(self.slot), host, endpoint, gone.of_startd(self.address))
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


def on_deleted_pods(silent: Iterable[Claim], service: str) -> list[Claim]:
    """The head sees a pod go too, but not if it is being replaced at the same time, as in an upgrade."""
    prefix = f"@{service.partition('.')[0].removesuffix('pods')}worker-"
    ours = [c for c in silent if gone.of_host(c.slot).startswith(prefix) and not addresses.is_brokered(c.address)]
    # The Service lists this pod too, so an empty answer is no answer.
    if not ours or not (listed := network.resolve(service, PORT)):
        return []
    # A pod that was deleted by force may still be running, and a new one may have been given an old one's address.
    closed = addresses.unreachable(claim.address for claim in ours if addresses.ip(claim.address) not in listed)
    masters = tools.run(
        "condor_status", "-master", "-constraint", "!isString(Gone)", "-af", "MyAddress", "DaemonStartTime"
    )
    successors = dict(
        sorted((addresses.endpoint(at), int(since)) for at, since in map(str.split, masters.output.splitlines()))
    )
    return [claim for claim in ours if claim.address in closed or claim.outlived(successors)]


def watch(shadows: Shadows, pods_service: str | None) -> NoReturn:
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
        running = [claim for claim in in_use() if claim.job in alive]
        silent = [claim for claim in running if claim.job in failed]
        stranded = [claim for claim in running if claim.outlived(heard)]
        stranded += [claim for claim in silent if claim.outlived(started)]
        stranded += on_deleted_pods(silent, pods_service) if pods_service and silent else []
        lost_claims.release([claim.id for claim in stranded])  # or the job would be sent there again
        still = shadows.alive()
        for job in sorted({claim.job for claim in stranded if still.get(claim.job) is alive[claim.job]}):
            say(f"handing back job {job}: the worker that ran it has gone, or has started again")
            with suppress(ProcessLookupError):
                os.kill(alive[job].pid, signal.SIGKILL)
            shadows.lost.put(job)
