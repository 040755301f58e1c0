"""What a job really holds."""

import os
from collections.abc import Iterable, Sequence

from entrypoint.guard import procfs
from entrypoint.guard.gauges import number
from entrypoint.guard.procfs import Process


def memory_at_most(family: Sequence[Process], files: int) -> int:
    """Quick, but it counts a page once for each process that shares it. `files` is what it keeps in /dev/shm."""
    return sum(process.private + process.shared for process in family) + files


def memory(family: Sequence[Process], files: int) -> int:
    """Each page once, and none that the kernel could read again from a file. It takes up to 20 ms a process."""
    sizes = {process.pid: (process.size, process.private) for process in family}
    private = shared = 0
    for process in family:
        # A child of vfork shows its parent's pages as its own, until it runs its program.
        if sizes.get(process.parent) != sizes[process.pid]:
            with procfs.as_owner(process):
                shares = procfs.read(process.pid, "smaps_rollup").decode()
            # Kernels before 5.3 give one figure for all kinds of page.
            kinds = ("Pss_Anon" if "Pss_Anon" in shares else "Pss", "SwapPss")
            private += min(process.private, 1024 * number(shares, *kinds))
            shared += 1024 * number(shares, "Pss_Shmem")
    largest = max((process.private for process in family), default=0)
    return max(private, largest) + max(shared, files)


def size(files: Iterable[os.stat_result], least: int = 0) -> int:
    """The space that these take, with each file once however many names it has."""
    return sum({(file.st_dev, file.st_ino): max(least, 512 * file.st_blocks) for file in files}.values())
