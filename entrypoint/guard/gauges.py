"""How near the worker as a whole is to running out of memory, disk or processes. A reading is cheap."""

import _thread
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from entrypoint.system import cgroups, limits
from entrypoint.system.limits import MIB

# The most that a job can take in a second. One thread with huge pages has taken over 9 GiB of memory.
FASTEST_MEMORY, FASTEST_DISK, FASTEST_TASKS = 12288 * MIB, 4096 * MIB, 5000
# In cgroup v2's memory.stat. The kernel's part grows with each process, and a few hundred would use up our margin.
HELD = ("anon", "shmem", "kernel_stack", "pagetables", "slab_unreclaimable")
AVAILABLE = ("MemAvailable", "SwapFree")  # of the machine's


@dataclass(frozen=True)
class Gauge:
    free: int
    margin: int  # with less than this free, the worker is short

    @property
    def is_short(self) -> bool:
        return self.free < self.margin


@dataclass(frozen=True)
class Reading:
    memory: Gauge
    disk: Gauge
    tasks: Gauge  # processes and threads
    memory_held: int  # by the whole container, without what the kernel can take back
    bytes_per_file: int  # what any file counts for, when it is files that the disk runs out of
    tasks_running: int
    oom_kills: int
    refused_forks: int
    at: float  # by the monotonic clock

    def safe_seconds(self) -> float:
        """How long it takes, at the least, until something is short."""
        rates = ((self.memory, FASTEST_MEMORY), (self.disk, FASTEST_DISK), (self.tasks, FASTEST_TASKS))
        return min((gauge.free - gauge.margin) / rate for gauge, rate in rates)


def number(text: str, *names: str) -> int:
    """The sum of these entries of one of the kernel's tables."""
    return sum(map(int, re.findall(rf"^(?:{'|'.join(names)}):?\s+(\d+)", text, re.MULTILINE)))


def _text(path: Path | None) -> str:
    return path.read_text() if path else ""


def _can_start_a_thread() -> bool:
    """The only way to learn of a limit on a cgroup above the container's, such as Kubernetes' podPidsLimit."""
    try:
        _thread.start_new_thread(int, ())
    except RuntimeError:
        return False
    return True


def _tightest(controller: str, machine: int, *names: str) -> tuple[int, Path | None]:
    """The lowest limit, and its cgroup. If none is below the machine's, the machine's and the container's cgroup."""
    found = [(path.read_text().strip(), path.parent) for path in cgroups.having(controller, *names)]
    bounds = [(min(machine, int(text)) if text.isdigit() else machine, folder) for text, folder in found]
    return min(bounds, key=lambda bound: bound[0], default=(machine, None))


class Gauges:
    def __init__(self, execute: Path) -> None:
        self.execute = execute
        self.find_limits()

    def find_limits(self) -> None:
        """An engine can change them under a running container."""
        installed = limits.installed_memory()
        self.memory_limit, group = _tightest("memory", installed, "memory.max", "memory.limit_in_bytes")
        self.has_own_limit = self.memory_limit < installed
        self.memory_stat = group and group / "memory.stat"
        # Without the kills in a job's own cgroup: see cells.py.
        self.memory_events = next(cgroups.having("memory", "memory.events.local", "memory.oom_control"), None)
        # With no limit on processes, use half of the kernel's, since the machine has other things to run.
        bounds = filter(Path.exists, (Path("/proc/sys/kernel", name) for name in ("pid_max", "threads-max")))
        machine = min((int(path.read_text()) for path in bounds), default=2**22) // 2
        self.task_limit, group = _tightest("pids", machine, "pids.max")
        self.task_count = group and group / "pids.current"
        self.task_events = next(cgroups.having("pids", "pids.events"), None)

    def memory(self) -> tuple[int, Gauge]:
        """What the container holds, and what it or the machine has left."""
        stat, available = _text(self.memory_stat), 1024 * number(Path("/proc/meminfo").read_text(), *AVAILABLE)
        held = number(stat, "total_rss", "total_shmem") or number(stat, *HELD) or max(0, self.memory_limit - available)
        # Half of what the worker does not offer, so that jobs that keep to their requests never make it short.
        margin = (self.memory_limit - limits.for_jobs(self.memory_limit) * MIB) // 2
        return held, Gauge(min(self.memory_limit - held, available), margin)

    def read(self) -> Reading:
        held, memory = self.memory()
        tasks = int(_text(self.task_count) or Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        disk = os.statvfs(self.execute)
        size, free = disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize
        per_file = size // disk.f_files if disk.f_files else 0
        few_files = bool(per_file) and disk.f_favail * per_file < free
        return Reading(
            memory=memory,
            disk=Gauge(disk.f_favail * per_file if few_files else free, min(256 * MIB, size // 10)),
            tasks=Gauge(self.task_limit - tasks if _can_start_a_thread() else 0, 1),
            memory_held=held,
            bytes_per_file=per_file if few_files else 0,
            tasks_running=tasks,
            oom_kills=number(_text(self.memory_events), "oom_kill"),
            refused_forks=number(_text(self.task_events), "max"),
            at=time.monotonic(),
        )
