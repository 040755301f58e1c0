"""Why a job is idle, and how to get it going."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from operator import le

from entrypoint.condor import architectures, clauses, groups, pool
from entrypoint.condor.pool import Ad
from entrypoint.doctor.workers import Worker, why_closed

# What this reads of a job, beside what the job's requirements and the workers' refer to.
ATTRIBUTES = (
    *("Owner", "Requirements", "MinHosts", "Scheduler", "SharedDir", "SharedOwner", *groups.IMAGE_ATTRIBUTES),
    *(f"Request{resource}" for resource in pool.RESOURCES),
)
# For the clauses that condor_submit adds.
FIXES = {
    r"Has(Docker|Container|Singularity)": "Workers start no containers: name a worker's image in container_image",
    r"SharedHomes|OwnerNames": "Only a worker that has its home can run it: remove should_transfer_files = NO",
    r"RunsTasks": "Only a worker of this release runs the jobs of condorbox run and submit: upgrade one",
    r"\bArch\b": architectures.HOW,
    r"HasJava|HasVM": "Workers have no such universe: submit it as a vanilla job",
    r"HasFileTransferPluginMethods": "Name its files by an http, https or ftp URL, or fetch them in the job",
    r"DeferralWindow": "Its deferral_time has passed: submit it again, with a deferral_window",
    r"RequireGPUs": "Ask less of the GPUs in require_gpus and gpus_minimum_*, or add a worker that has such GPUs",
}


def _request(job: Ad) -> tuple[int, ...]:
    return tuple(pool.number(job, f"Request{resource}") for resource in pool.RESOURCES)


def too_large(job: Ad, sizes: Collection[Sequence[int]]) -> str | None:
    """Quick, since even a large pool has few sizes of worker."""
    request, gpus_first = _request(job), (3, 0, 1, 2)
    if any(all(map(le, request, size)) for size in sizes):
        return None
    short = [n for n in gpus_first if all(request[n] > size[n] for size in sizes)]
    largest = max(sizes, key=lambda size: [size[n] for n in (*short, *gpus_first)])
    return (
        f"fits no slot: it requests {_amounts(request)}, but the largest worker offers {_amounts(largest)}. "
        "Request less, or add a larger worker"
    )


def why(job: Ad, workers: Sequence[Worker], unreachable: Collection[str]) -> str | None:
    """For a job that is not too large. None if it is only waiting its turn."""
    job, large = _unhindered(job), _large(job, workers)
    if _room(job, [worker for worker in large if not why_closed(worker, unreachable)]) >= pool.nodes(job):
        return None
    if cause := unfit(job, workers):
        return cause
    needed = next(worker for worker in large if pool.fits(job, worker.slot) and why_closed(worker, unreachable))
    return f"waits for worker {needed.name}, which {why_closed(needed, unreachable)}"


def _large(job: Ad, workers: Sequence[Worker]) -> list[Worker]:
    request = _request(job)
    return [worker for worker in workers if all(map(le, request, worker.size))]


def unfit(job: Ad, workers: Sequence[Worker]) -> str | None:
    """For a job that is not too large: why it could not run even if every worker were free and sound."""
    large = _large(job, workers)
    if not (fitting := [worker for worker in large if pool.fits(job, worker.slot)]):
        return _no_image(job, workers) or _unshared(job, workers) or _unmet(job, large, workers) or _refused(job, large)
    return _too_few(job, fitting, room) if (room := _room(job, fitting)) < pool.nodes(job) else None


def _unhindered(job: Ad) -> Ad:
    """The job as it will be once its deferral_time has come, and it avoids no worker."""
    free = pool.new_ad(repr(job))
    free["AvoidedWorkers"] = ""
    if pool.number(job, "DeferralTime") > time.time():
        free["DeferralTime"] = pool.expression("time() + 1")
    return free


def _room(job: Ad, workers: Sequence[Worker]) -> int:
    """How many of its nodes they hold, up to all of them."""
    if job["JobUniverse"] != pool.PARALLEL:
        return int(any(pool.fits(job, worker.slot) for worker in workers))
    room = 0
    for slot in (pool.new_ad(repr(worker.slot)) for worker in workers if room < pool.nodes(job)):
        while room < pool.nodes(job) and pool.take(job, slot):
            room += 1
    return room


def _amounts(size: Sequence[int]) -> str:
    cpus, memory, disk, gpus = size
    return f"{cpus} CPUs, {memory} MiB of memory, {disk // 1024} MiB of disk and {gpus} GPUs"


def _no_image(job: Ad, workers: Sequence[Worker]) -> str | None:
    if not (name := groups.named_image(job)) or any(groups.has_image(worker.slot, job) for worker in workers):
        return None
    have = ", ".join(sorted({pool.text(worker.slot, "OS_Image") or "an unnamed image" for worker in workers}))
    fix = "add a worker on that image"
    if up := pool.knob("CONDORBOX_POOL_NAME"):
        fix = f"on the pool's machine run: condorbox image add {name.removeprefix('docker://')} --name {up}"
    return f"asks for the image {name}, but the workers have: {have}. Name one of those, or {fix}"


def _unshared(job: Ad, workers: Sequence[Worker]) -> str | None:
    folder, owner = job.get("SharedDir"), job.get("SharedOwner")
    sharing = [worker.slot for worker in workers if folder in worker.slot.get("SharedDirs", "").split(",")]
    if folder and not sharing:
        return f"is from {folder}, which no worker shares. Use condorbox share add, or mount it and set SHARED_DIRS"
    if folder and owner and not any(owner in slot.get("SharedOwners", "").split(",") for slot in sharing):
        return (
            f"runs as {owner}, but no worker that shares {folder} has that account. Give them the submit node's "
            "SUBMIT_USER, or read why in their logs. If the user's uid has changed, submit the job again"
        )
    return None


def _unmet(job: Ad, large: Sequence[Worker], workers: Sequence[Worker]) -> str | None:
    """The clause of its requirements that rules out the last worker, if one does."""
    left = large
    for clause in clauses.split(pool.written(job, "Requirements")):
        if not (left := [worker for worker in left if pool.holds(clause, job, worker.slot)]):
            some = any(pool.holds(clause, job, worker.slot) for worker in workers)
            which = "no worker that meets the rest of them and its request" if some else "no worker"
            usual = "Change that, or add a worker that does"
            fix = next((fix for pattern, fix in FIXES.items() if re.search(pattern, clause)), usual)
            return f"fits no slot: its requirements include {clause}, which {which} meets. {fix}"
    return None


def _objections(slot: Ad, expression: str, job: Ad) -> Iterator[str]:
    """The clauses of a worker's policy that the job fails. One that only names an attribute is looked into."""
    for clause in clauses.split(expression):
        if not pool.holds(clause, slot, job):
            inner = pool.written(slot, clause) if clause.isidentifier() and clause in slot else ""
            yield next(_objections(slot, inner, job), inner) if "(" in inner or " " in inner else inner or clause


def _refused(job: Ad, large: Sequence[Worker]) -> str:
    worker = next((worker for worker in large if worker.slot.matches(job)), large[0])
    clause = next(_objections(worker.slot, "Requirements", job), "false")
    fix = "Change the job, or START in that worker's config"
    if owner := re.fullmatch(r'TARGET\.Owner (?:=\?=|is) "(.*)"', clause):
        fix = f"Submit it as {owner[1]}, or start a worker without that OWNER_ONLY or START"
    return f"is refused by every worker that could run it: {worker.name} starts a job only if {clause}. {fix}"


def _too_few(job: Ad, fitting: Sequence[Worker], room: int) -> str:
    ours = _scheduler(job.get("Scheduler"))
    if others := {_scheduler(worker.slot.get("DedicatedScheduler")) for worker in fitting} - {ours}:
        return (
            f"is a parallel job of {ours}, but workers name another scheduler ({', '.join(sorted(others))}). "
            f"Set DEDICATED_SCHEDULER={ours} on them"
        )
    return (
        f"needs {pool.nodes(job)} nodes, but there are too few workers: they have room for {room}. "
        "Ask for fewer or smaller nodes, or have the admin add workers"
    )


def _scheduler(attribute: str | None) -> str:
    return (attribute or "none").removeprefix("DedicatedScheduler@").rstrip("@")
