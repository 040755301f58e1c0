"""Hold jobs in the queue's file, before a schedd can start any, and release them again in the running queue."""

import re
import time
from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from pathlib import Path

from condorbox.jobs.model import AWAITS_ADMIN
from condorbox.rules.messages import Problem
from entrypoint.condor import queue_log, tools
from entrypoint.condor.queue_log import SET, Ads, Record

# HTCondor's code for a hold that a person asked for, the only one that no periodic_release ends.
BY_A_PERSON = b"1"
REMOVED, COMPLETED, HELD = b"3", b"4", b"5"
ATTRIBUTES = {b"jobstatus", b"periodicrelease", b"unfinished", b"terminationpending"}
ATTRIBUTES |= {b"jobmaterializedigestfile", b"jobmaterializepaused"}
# What ties a job to the worker that runs it. With these, a schedd would take the job over, or end its claim.
CLAIM = re.compile(rb"(public)?claimids?|remotehosts?|startdipaddr|starteripaddr|lastjobleaserenewal", re.IGNORECASE)
JOB, CLUSTER = re.compile(rb"([1-9]\d*)\.\d+"), re.compile(rb"0*([1-9]\d*)\.-1")
PATIENCE = 600


def clusters(ads: Ads) -> dict[bytes, bytes]:
    """The key of each cluster's ad, by its number."""
    return {found[1]: found[0] for found in map(CLUSTER.fullmatch, ads) if found}


def jobs(ads: Ads) -> dict[bytes, Mapping[bytes, bytes]]:
    """Each with what it inherits from its cluster."""
    shared = {number: ads[key] for number, key in clusters(ads).items()}
    return {job[0]: ChainMap(ads[job[0]], shared.get(job[1], {})) for job in map(JOB.fullmatch, ads) if job}


def _may_start(job: Mapping[bytes, bytes]) -> bool:
    if job.get(b"jobstatus") == COMPLETED:  # see config.d/56-workaround-parallel-unfinished.conf
        return b"unfinished" in job and job.get(b"terminationpending") != b"true"
    return job.get(b"jobstatus") not in (REMOVED, HELD)


def _set(key: bytes, **values: bytes) -> Iterator[Record]:
    return (Record(SET, key, name.encode(), value) for name, value in values.items())


def _holds(ads: Ads, reason: bytes, spared: Collection[bytes]) -> Iterator[Record]:
    for key, job in jobs(ads).items():
        if key in spared:
            continue
        yield from _set(key, CurrentHosts=b"0")
        if _may_start(job):
            yield from _set(key, JobStatus=HELD, EnteredCurrentStatus=b"%d" % time.time())
            yield from _set(key, HoldReason=reason, HoldReasonCode=BY_A_PERSON, HoldReasonSubCode=b"0")
        elif (policy := job.get(b"periodicrelease", b"false")) != b"false":  # it would release itself
            yield from _set(key, AwaitsAdmin=b"true", PeriodicRelease=b"AwaitsAdmin =!= true && (%s)" % policy)
    for key in clusters(ads).values():
        if b"jobmaterializedigestfile" in ads[key] and ads[key].get(b"jobmaterializepaused", b"0") == b"0":
            yield from _set(key, JobMaterializePaused=b"1", JobMaterializePauseReason=reason)


def rewrite(
    source: Path, log: Path, ads: Ads, cause: str, spared: Collection[bytes] = (), more: Collection[Record] = ()
) -> int:
    """Write a log with only these ads of the source, and every job held unless it is spared. Return how many are."""
    kept = (
        record
        for record in queue_log.committed(source)
        if record.key in ads and (record.key in spared or not CLAIM.fullmatch(record.name))
    )
    queue_log.write(log, chain(kept, _holds(ads, f'"{cause}, {AWAITS_ADMIN}"'.encode(), spared), more))
    return sum(_may_start(job) for key, job in jobs(ads).items() if key not in spared)


def _matching(constraint: str) -> int:
    reply = tools.run("condor_q", "-allusers", "-constraint", constraint, "-af", "ProcId", timeout=PATIENCE)
    if not reply.ok:
        raise Problem("the queue does not answer. Run doctor to see why")
    return len(reply.output.split())


def release() -> int:
    """Return how many jobs it released. The ad with no ProcId is that of a sweep which has more jobs to make."""
    ours = f'regexp("{AWAITS_ADMIN}$", isUndefined(ProcId) ? JobMaterializePauseReason : HoldReason) =?= true'
    count = _matching(ours)
    reply = tools.run("condor_release", "-constraint", ours, timeout=PATIENCE)
    if left := _matching(ours):
        raise Problem(f"{left} jobs are still held: {reply.errors or reply.output}. Run this as root")
    tools.run("condor_qedit", "-constraint", "AwaitsAdmin =?= true", "AwaitsAdmin", "false", timeout=PATIENCE)
    return count
