"""The jobs on this worker: what each was promised, and which processes are its own."""

import os
import re
import signal
import stat
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from entrypoint.guard import procfs
from entrypoint.guard.procfs import Process
from entrypoint.system import passwd, paths
from entrypoint.system.limits import MIB

LONGEST_AD = MIB
HOOK = "job-hook"  # libexec/job-hook, whose process is no part of the job
KILL_SECONDS = 10


@dataclass(frozen=True)
class RunningJob:
    starter: int
    scratch: Path
    uid: int
    slot: str
    id: str
    team: str  # the same for the nodes of one parallel job
    is_parallel: bool
    has_results: bool  # which libexec/job-hook gathers
    memory: int  # its slot's, in bytes
    chose_memory: bool
    memory_margin: float
    worker_memory: int
    disk: int
    lease: int  # in seconds, or 0 if it has none
    cpus: int = 1
    gpus: tuple[str, ...] = ()
    machine: tuple[int, ...] = ()  # the CPUs, the MiB and the number of the workers that share one, if any do
    is_first_node: bool = False  # of a parallel job


def text(path: Path, longest: int) -> str:
    """The job can write to this file, so it may be anything by now."""
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(longest).decode(errors="replace") if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else ""


def _ad(path: Path) -> dict[str, str]:
    return dict(re.findall(r'^(\w+) = "?(.*?)"?\n', text(path, LONGEST_AD), re.MULTILINE))


def _describe(starter: int, scratch: Path) -> RunningJob:
    slot, job = _ad(scratch / ".machine.ad"), _ad(scratch / ".job.ad")  # the slot's is written last
    is_parallel = job["JobUniverse"] == "11"
    return RunningJob(
        starter=starter,
        scratch=scratch,
        uid=scratch.stat().st_uid,
        slot=re.sub(r"\W.*", "", slot["Name"]),
        id=f"{int(job['ClusterId'])}.{int(job['ProcId'])}",
        team=job["GlobalJobId"].partition("#")[0] + job["ClusterId"] if is_parallel else str(starter),
        is_parallel=is_parallel,
        has_results="Results" in job,
        memory=int(slot["Memory"]) * MIB,
        chose_memory=job.get("ChoseMemory") == "true",
        memory_margin=float(slot.get("MemoryMargin", "inf")),
        worker_memory=int(slot.get("MemoryShare", slot["TotalMemory"])) * MIB,
        disk=int(slot["Disk"]) * 1024,
        lease=int(lease) if (lease := job.get("JobLeaseDuration", "")).isdigit() else 0,
        cpus=int(float(slot["Cpus"])),
        gpus=tuple(re.findall(r"[^, ]+", slot.get("AssignedGPUs", ""))),
        machine=tuple(
            int(slot[name]) for name in ("SharedMachineCpus", "SharedMachineMemory", "WorkersHere") if name in slot
        ),
        is_first_node=is_parallel and job.get("Node") == "0",
    )


def starters(execute: Path) -> set[int]:
    """Each starter names its folder after its pid."""
    named = (name.removeprefix("dir_") for name in os.listdir(execute))
    return {int(pid) for pid in named if pid.isdigit() and procfs.name(int(pid)) == "condor_starter"}


def current(execute: Path, known: Iterable[RunningJob] = ()) -> list[RunningJob]:
    """A job's ads are read once: just before it starts, when libexec/job-hook calls."""
    pids = starters(execute)
    found = [job for job in known if job.starter in pids]
    for pid in pids - {job.starter for job in found}:
        with suppress(OSError, KeyError, ValueError):  # they are not written yet
            found.append(_describe(pid, execute / f"dir_{pid}/scratch"))
    return found


def slot_uids() -> set[int]:
    """The uids of the accounts that we made for jobs. No other process has one of them."""
    return {account.uid for account in passwd.known().values() if account.home.parent == paths.SLOT_HOMES}


def processes(jobs: Collection[RunningJob], own_uids: Collection[int]) -> dict[RunningJob, list[Process]]:
    """Each job's live ones: its starter's descendants, and those that left the family but have its uid or sandbox."""
    by_parent, found = defaultdict(list), {job: list[Process]() for job in jobs}
    for process in procfs.everyone():
        by_parent[process.parent].append(process)

    def adopt(job: RunningJob, family: list[Process]) -> None:
        for process in family:  # the list grows as we go
            family += by_parent.pop(process.pid, ())
        found[job] += [process for process in family if process.threads and process.uid == job.uid]

    for job in jobs:
        adopt(job, [child for child in by_parent.pop(job.starter, ()) if child.name not in (HOOK, "condor_starter")])
    by_uid, by_sandbox = {job.uid: job for job in jobs}, {str(job.scratch): job for job in jobs}
    for orphan in by_parent.get(os.getppid(), ()):  # our parent, tini, adopts them
        if orphan.uid in own_uids and orphan.uid in by_uid:
            adopt(by_uid[orphan.uid], [orphan])
        elif orphan.uid in by_uid and (its := by_sandbox.get(procfs.variable(orphan, "_CONDOR_SCRATCH_DIR"))):
            adopt(its, [orphan])
    return found


def send(family: Iterable[Process], number: int) -> None:
    """By group, which no fork can slip out of. A job has a session of its own, so its groups hold no one else."""
    for group in dict.fromkeys(process.group for process in family if process.group not in (0, os.getpgrp())):
        with suppress(OSError):
            os.killpg(group, number)


def kill_starters(pids: Iterable[int]) -> None:
    """A shadow that finds its starter gone puts the job back in the queue."""
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def kill(jobs: Collection[RunningJob], own_uids: Collection[int]) -> None:
    """Return when their processes have gone, and so has what those held."""
    deadline = time.monotonic() + KILL_SECONDS
    while (
        left := [p for family in processes(jobs, own_uids).values() for p in family]
    ) and time.monotonic() < deadline:
        send(left, signal.SIGSTOP)  # or each process that dies would make room for a new fork
        send(left, signal.SIGKILL)
        time.sleep(0.01)
