"""What this container really has. For CPUs and memory, HTCondor would find the whole host's."""

import os
import resource
from collections.abc import Iterator
from pathlib import Path

from entrypoint.system import cgroups, paths

MIB = 1024**2
MOST_DESCRIPTORS = 65536
LEAST_FREE_BYTES, LEAST_FREE_FILES = 4 * MIB, 32


def _readings(root: Path, membership: str, controller: str, *names: str) -> Iterator[list[str]]:
    """The words in these files, for each cgroup that has them all."""
    for folder in cgroups.folders(root, membership, controller):
        if all(os.path.exists(folder / name) for name in names):
            yield [word for name in names for word in (folder / name).read_text().split()]


def cpus(root: Path, membership: str, allowed: int) -> int:
    quotas = [
        *_readings(root, membership, "", "cpu.max"),
        *_readings(root, membership, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    return max(1, min([allowed, *(int(quota) // int(period) for quota, period in quotas if quota.isdigit())]))


def for_jobs(limit: int) -> int:
    """MiB out of a limit in bytes: all but a twentieth (64 to 512 MiB), which is for the daemons."""
    total = limit // MIB
    return total - min(512, max(64, total // 20))


def memory(root: Path, membership: str, installed: int) -> int:
    limits = [
        *_readings(root, membership, "", "memory.max"),
        *_readings(root, membership, "memory", "memory.limit_in_bytes"),
    ]
    return for_jobs(min([installed, *(int(limit) for (limit,) in limits if limit.isdigit())]))


def installed_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def detect() -> tuple[int, int]:
    root, membership = cgroups.ROOT, cgroups.membership()
    return cpus(root, membership, len(os.sched_getaffinity(0))), memory(root, membership, installed_memory())


def descriptors() -> int:
    """What the daemons may use. A huge limit would make each of their forks crawl."""
    return min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], MOST_DESCRIPTORS)


def volume_is_full(folder: Path = paths.STATE) -> bool:
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES or disk.f_favail < min(disk.f_files, LEAST_FREE_FILES)


def trouble(execute: Path) -> str | None:
    """Why no job could run with its sandbox there."""
    if volume_is_full(execute):
        return f"the volume at {execute} is full. Free some space; the worker then carries on"
    if os.statvfs(execute).f_flag & os.ST_RDONLY:
        return f"the volume at {execute} has become read-only. Check its disk; the worker then carries on"
    return None
