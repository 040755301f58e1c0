"""Whose process the kernel has killed for want of memory. It tells us only how many, so we look at what is missing.

A job that has lost a process can still exit 0, as `python3 count.py | wc -l` does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from entrypoint.guard import procfs
from entrypoint.guard.jobs import RunningJob
from entrypoint.guard.procfs import Process
from entrypoint.system.limits import MIB

SMALLEST_VICTIM = 32 * MIB


@dataclass(frozen=True)
class Census:
    """Of one job's processes."""

    sizes: Mapping[int, int]  # by pid
    reaped: int  # it changes whenever a child has ended, even one that no census saw

    @classmethod
    def of(cls, family: Sequence[Process]) -> "Census":
        sizes = {process.pid: process.private + process.shared for process in family}
        return cls(sizes, sum(map(procfs.reaped_faults, sizes)))


def victims(before: Mapping[RunningJob, Census], now: Mapping[RunningJob, Census], kills: int) -> set[RunningJob]:
    """The kernel picks the largest process. If none of about that size is missing, it was one that we never saw."""
    largest = max((size for census in before.values() for size in census.sizes.values()), default=0)
    large, suspects = list[RunningJob](), set[RunningJob]()
    for job, census in now.items():
        earlier = before.get(job)
        # A process that is dying is still listed, but has given up its memory.
        lost = [size for pid, size in earlier.sizes.items() if not census.sizes.get(pid)] if earlier else []
        large += [job for size in lost if size >= max(SMALLEST_VICTIM, largest // 2)]
        if not earlier or lost or census.reaped != earlier.reaped:
            suspects.add(job)
    return set(large) if len(large) >= kills else suspects
