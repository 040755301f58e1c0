"""A cgroup for each job, here called its cell, where the container may divide its own cgroup.

The kernel then holds a job back however late the guard is, and tells whose process it has killed. The guard still
judges. HTCondor's own cgroups (BASE_CGROUP) would let a job write to them, hold it without its output, and fail an
assertion with USE_GID_PROCESS_TRACKING.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from condorbox.rules.messages import warn
from entrypoint.guard import verdicts
from entrypoint.guard.gauges import HELD, Gauge, number
from entrypoint.guard.jobs import RunningJob
from entrypoint.system import cgroups
from entrypoint.system.limits import MIB

STARTER_BYTES = 32 * MIB  # a job's starter is in its cell too, with our hook and the programs that send its files
REST = 20  # times as long as it took to go through the cells


def slowed_at(most: float) -> str:
    """A cell's memory.high, which is far enough past the most that the job may hold for the guard to find it guilty.

    It is no memory.max, since the kernel would then also kill a job that writes faster than its NFS server does.
    """
    return "max" if most == float("inf") else str(int(most + STARTER_BYTES + max(16 * MIB, most / 20)))


def killed_at(share: int, held: int, worker: Gauge) -> int:
    """A cell's memory.max. A job that is past its request cannot take the worker's last memory."""
    return max(share + worker.margin, held + worker.free - worker.margin // 2)


class Cell:
    def __init__(self, folder: Path) -> None:
        self.folder, self.kills, self.limit = folder, 0, 0

    def _number(self, file: str, *names: str) -> int:
        return number((self.folder / file).read_text(), *names)

    def resident(self) -> int:
        return self._number("memory.stat", *HELD, "sock")

    def held(self) -> int:
        """The least that the job holds. It includes what no process shows, such as files on a tmpfs."""
        swap = self.folder / "memory.swap.current"
        swapped = int(swap.read_text()) - self._number("memory.stat", "swapcached") if swap.exists() else 0
        return self.resident() + swapped - STARTER_BYTES

    def has_new_kills(self) -> bool:
        before, self.kills = self.kills, self._number("memory.events", "oom_kill")
        return self.kills > before

    def has_run_out(self) -> bool:
        """At its own limit, and not at the container's or the machine's."""
        return bool(self._number("memory.events", "oom"))

    def fit(self, job: RunningJob, jobs: Collection[RunningJob], worker: Gauge) -> None:
        self.limit = killed_at(verdicts.share(job, jobs, "memory"), self.resident(), worker)
        (self.folder / "memory.high").write_text(slowed_at(verdicts.most_memory(job, jobs)))
        (self.folder / "memory.max").write_text(str(self.limit))


class Cells:
    def __init__(self) -> None:
        self.home = cgroups.divisible()
        self.of: dict[RunningJob, Cell] = {}
        self.spent = set(self.home.glob("job-*") if self.home else ())
        self.rested_at = 0.0

    def enter(self, job: RunningJob, jobs: Collection[RunningJob], worker: Gauge) -> None:
        """Call it before the job starts. All that its starter then runs is born in the cell."""
        if not self.home:
            return
        cell = Cell(self.home / f"job-{job.slot}-{time.monotonic_ns()}")
        try:
            cgroups.divide(self.home)
            cell.folder.mkdir()
        except OSError as error:
            warn(f"cannot make a cgroup in {self.home}: {error.strerror}. The guard alone limits jobs' memory")
            self.home = None
            return
        self.of[job] = cell
        cell.fit(job, jobs, worker)
        with suppress(ProcessLookupError):
            (cell.folder / "cgroup.procs").write_text(str(job.starter))

    def follow(self, jobs: Collection[RunningJob], worker: Gauge, *, at_once: bool) -> list[RunningJob]:
        """Fit each cell to what the worker has left. Return the jobs that the kernel has taken a process from."""
        if (started := time.monotonic()) < self.rested_at and not at_once:
            return []
        self.spent |= {self.of.pop(job).folder for job in self.of.keys() - jobs}
        for folder in list(self.spent):
            with suppress(OSError):  # a process may still be dying
                folder.rmdir()
                self.spent.remove(folder)
        victims = [job for job, cell in self.of.items() if cell.has_new_kills()]
        # In a shortage, a lower limit would kill every job that is past its request, and not only the cause.
        for job in () if worker.is_short or victims else self.of:
            self.of[job].fit(job, jobs, worker)
        self.rested_at = started + min(1, REST * (time.monotonic() - started))
        return victims
