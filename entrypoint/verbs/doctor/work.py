"""Why a pool whose nodes have joined runs no jobs."""

import socket
from collections import defaultdict
from collections.abc import Iterator, Sequence

from entrypoint.condor import pool, tools
from entrypoint.condor.pool import Ad
from entrypoint.settings.node import Node

MOST_JOBS = 5000
SPOOLING = 16  # a hold that ends by itself


def findings(this: Node) -> Iterator[str]:
    try:
        slots = pool.emptied(pool.slots())
        if this.serves("worker"):
            yield from _own_slots(this, slots)
        if this.role == "worker":
            return
        if not slots:
            yield "the pool has no workers. Start one; if one is running, its log says why it cannot join"
        yield from _shared_names(pool.submit_masters())
        for schedd in pool.schedds():
            if this.role == "head" or schedd["Name"] == f"{this.submit_name}@":
                yield from _queue(schedd, slots)
    except pool.Unavailable as error:
        yield f"cannot read the pool: {error}. Run doctor on the head and on each submit node"


def _own_slots(this: Node, slots: Sequence[Ad]) -> Iterator[str]:
    host = socket.gethostname().partition(".")[0].lower()
    own = [slot for slot in slots if slot["Machine"].partition(".")[0].lower() == host]
    if others := {pool.ip(slot["MyAddress"]) for slot in own} - {pool.ip(tools.local_address("startd") or "")}:
        yield f"the worker at {others.pop()} has this one's host name, {host}, and hides it. Give each its own"
    if this.gpus_given and own and not any(slot["GPUs"] for slot in own):
        yield (
            f"this container was given GPUs ({this.gpus_given}), but HTCondor found none. It needs a working "
            "libcuda.so.1: check that the engine mounts the driver, and that NVIDIA_DRIVER_CAPABILITIES has compute"
        )


def _shared_names(masters: Sequence[Ad]) -> Iterator[str]:
    by_name = defaultdict(list)
    for master in masters:
        by_name[master["SubmitName"]].append(master)
    for name, ads in by_name.items():
        # The ad of a node that was replaced lingers, but was last heard before its successor started.
        youngest = max(ad["DaemonStartTime"] for ad in ads)
        live = sorted(pool.ip(ad["MyAddress"]) for ad in ads if ad["LastHeardFrom"] > youngest)
        if len(live) > 1:
            yield (f"two submit nodes have one name, {name} (at {' and '.join(live)}). Give each its own SUBMIT_NAME")


def _queue(schedd: Ad, slots: Sequence[Ad]) -> Iterator[str]:
    held = f"JobStatus == {pool.HELD} && HoldReasonCode =!= {SPOOLING}"
    troubles: dict[str, list[str]] = defaultdict(list)
    for job in pool.jobs(schedd, f"({pool.WAITING}) || ({held})", MOST_JOBS):
        if trouble := _why_held(job) if job["JobStatus"] == pool.HELD else slots and why_idle(job, slots):
            troubles[trouble].append(f"{job['ClusterId']}.{job['ProcId']}")
    for trouble, ids in troubles.items():
        yield f"job {ids[0]}{f' (and {len(ids) - 1} more)' if ids[1:] else ''} {trouble}"


def _why_held(job: Ad) -> str:
    return f"is held: {job.get('HoldReason', '').rstrip('. ')}. Fix that, then use condor_release"


def _size(ad: Ad, prefix: str) -> str:
    cpus, memory, disk, gpus = (pool.number(ad, prefix + name) for name in pool.RESOURCES)
    return f"{cpus} CPUs, {memory} MiB of memory, {disk // 1024} MiB of disk and {gpus} GPUs"


def _why_unshared(job: Ad, slots: Sequence[Ad]) -> str | None:
    folder, owner = job.get("SharedDir"), job.get("SharedOwner")
    sharing = [slot for slot in slots if folder in slot.get("SharedDirs", "").split(",")]
    if folder and not sharing:
        return f"is from {folder}, which no worker shares. Use condorbox up --share, or mount it and set SHARED_DIRS"
    if folder and not any(owner in slot.get("SharedOwners", "").split(",") for slot in sharing):
        return (
            f"runs as {owner}, but no worker that shares {folder} has that account. Give them the submit node's "
            "SUBMIT_USER, or read why in their logs. If the user's uid has changed, submit the job again"
        )
    return None


def why_idle(job: Ad, slots: Sequence[Ad]) -> str | None:
    """None if the job is only waiting its turn."""
    fitting = [slot for slot in slots if pool.fits(job, slot)]
    if not fitting and (unshared := _why_unshared(job, slots)):
        return unshared
    if not fitting:
        resources = ("GPUs", "Cpus", "Memory", "Disk")
        short = [r for r in resources if all(pool.number(job, f"Request{r}") > slot[r] for slot in slots)]
        if any(all(pool.number(job, f"Request{r}") <= slot[r] for r in resources) for slot in slots):
            return "fits no slot: its requirements and the workers' rule each other out. See condor_q -better-analyze"
        largest = max(slots, key=lambda slot: [slot[resource] for resource in (*short, *resources)])
        return (
            f"fits no slot: it requests {_size(job, 'Request')}, but the largest slot has {_size(largest, '')}. "
            "Request less, or add a larger worker"
        )
    if job["JobUniverse"] != pool.PARALLEL:
        return None
    room = 0
    for slot in (pool.new_ad(repr(slot)) for slot in fitting):
        while room < pool.nodes(job) and pool.take(job, slot):
            room += 1
    if room >= pool.nodes(job):
        return None
    ours = _scheduler(job.get("Scheduler"))
    if others := {_scheduler(slot.get("DedicatedScheduler")) for slot in fitting} - {ours}:
        return (
            f"is a parallel job of {ours}, but workers name another scheduler ({', '.join(sorted(others))}). "
            f"Set DEDICATED_SCHEDULER={ours} on them"
        )
    return f"needs {pool.nodes(job)} nodes, but there are too few workers: they hold {room}. Add some, or ask for less"


def _scheduler(attribute: str | None) -> str:
    return (attribute or "none").removeprefix("DedicatedScheduler@").rstrip("@")
