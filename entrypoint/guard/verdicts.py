"""Which job, if any, is known to be the cause, and what its owner is told. Nothing here touches the system."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from entrypoint.guard.gauges import Gauge
from entrypoint.guard.jobs import RunningJob
from entrypoint.system.limits import MIB

# HoldReasonSubCode. HTCondor's retry_request_memory and retry_request_disk look for the first two.
MEMORY, DISK, TASKS = 102, 104, 105
Uses = Mapping[RunningJob, int]


@dataclass(frozen=True)
class Verdict:
    job: RunningJob
    code: int
    reason: str


def share(job: RunningJob, jobs: Collection[RunningJob], resource: str) -> int:
    """One node of a parallel job may run the MPI ranks of all that are on its worker."""
    return sum(getattr(each, resource) for each in jobs if each.team == job.team)


def most_memory(job: RunningJob, jobs: Collection[RunningJob]) -> float:
    """What it may hold while the worker has memory to spare."""
    return job.memory_margin * share(job, jobs, "memory") if job.chose_memory else float("inf")


def _overdrawn(uses: Uses, resource: str, gauge: Gauge) -> RunningJob | None:
    """The job that is furthest past its request, if the worker would not be short had all kept to theirs."""
    excess = {job: used - share(job, uses, resource) for job, used in uses.items()}
    together = sum(max(0, each) for each in excess.values())
    return max(excess, key=excess.__getitem__) if together and together >= gauge.margin else None


def out_of_memory(job: RunningJob, used: int) -> Verdict:
    cause = f"Its worker ran out of memory while the job held {used // MIB} MiB"
    if job.chose_memory:
        return Verdict(job, MEMORY, f"{cause}, with {job.memory // MIB} requested. {_RAISE_MEMORY}")
    if job.is_parallel or job.memory >= job.worker_memory or used >= job.worker_memory:
        fix = "Run it on a larger worker: set RequestMemory with condor_qedit, then condor_release"
        return Verdict(job, MEMORY, f"{cause} of the {job.worker_memory // MIB} there are. {fix}")
    # config.d/52-guard.conf knows these words, and takes the last figure.
    needed = min(job.worker_memory, 2 * max(used, job.memory)) // MIB
    return Verdict(job, MEMORY, f"{cause}. It has no request_memory, so it runs again with {needed} MiB")


_RAISE_MEMORY = "Raise request_memory, or RequestMemory with condor_qedit, then condor_release"


def on_memory(uses: Uses, gauge: Gauge, surging: Collection[RunningJob] = ()) -> Verdict | None:
    """A job whose surge has made the worker short is the cause as soon as it is past its request."""
    for job, used in uses.items():
        if used > most_memory(job, uses):
            figures = f"{used // MIB} MiB against {job.memory // MIB} when it was stopped, and it may need more"
            return Verdict(
                job, MEMORY, f"The job used far more memory than its request_memory: {figures}. {_RAISE_MEMORY}"
            )
    if not gauge.is_short:
        return None
    past = (job for job in surging if uses[job] > share(job, uses, "memory"))
    greedy = _overdrawn(uses, "memory", gauge) or max(past, key=uses.__getitem__, default=None)
    return out_of_memory(greedy, uses[greedy]) if greedy else None


def on_disk(uses: Uses, gauge: Gauge) -> Verdict | None:
    if not (job := _overdrawn(uses, "disk", gauge)):
        return None
    cause = f"The job filled its worker's disk: it took {uses[job] // MIB} MiB, with {job.disk // MIB} requested"
    return Verdict(job, DISK, f"{cause}. Write less, or raise RequestDisk with condor_qedit, then condor_release")


def on_tasks(uses: Uses, total: int) -> Verdict | None:
    """A job is the cause if it has a third of all processes. If none has, the worker's limit is too low."""
    job = max(uses, key=uses.__getitem__, default=None)
    if not job or 3 * uses[job] <= total:
        return None
    cause = f"The job started too many processes: its worker reached its limit while the job had {uses[job]}"
    return Verdict(job, TASKS, f"{cause}. Start fewer, or raise the worker's limit, then condor_release")
