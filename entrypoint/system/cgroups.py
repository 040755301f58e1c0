"""The container's cgroups, of either version: where they are, and whether we may make our own in them."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")
LEAF = "daemons"
DIVIDING_SECONDS = 2


def membership() -> str:
    return Path("/proc/self/cgroup").read_text()


def folders(root: Path, lines: str, controller: str) -> Iterator[Path]:
    """The container's cgroup, and each visible one above it. The controller is "" for cgroup v2."""
    for line in lines.splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            group = Path(path.removesuffix(f"/{LEAF}").lstrip("/"))
            yield from filter(os.path.isdir, (root / controller / part for part in (group, *group.parents)))


def having(controller: str, *names: str) -> Iterator[Path]:
    """Each of these files that those cgroups have, the innermost first."""
    lines = membership()
    both = (*folders(ROOT, lines, controller), *folders(ROOT, lines, ""))
    return (folder / name for folder in both for name in names if os.path.exists(folder / name))


def divisible() -> Path | None:
    """The container's cgroup, if it is of version 2, limits memory, and root may write to it."""
    own = next(folders(ROOT, membership(), ""), None)
    if os.geteuid() or not own or not os.access(own / "cgroup.subtree_control", os.W_OK):
        return None
    lists = filter(Path.exists, (own / "cgroup.procs", own / LEAF / "cgroup.procs"))  # we may have started before
    is_the_containers = any("1" in path.read_text().split() for path in lists)
    return own if is_the_containers and (own / "memory.max").exists() else None


def divide(own: Path) -> None:
    """Let the cgroups below it limit memory. The kernel allows that only once its processes have moved to a leaf.

    An engine then starts what it executes, such as a health check, in the leaf too. Until then, one may come between.
    """
    deadline = time.monotonic() + DIVIDING_SECONDS
    while "memory" not in (own / "cgroup.subtree_control").read_text().split():
        inside = (own / "cgroup.procs").read_text().split()
        try:
            if "0" in inside:  # a process that we cannot see: the engine's for a moment, or a stranger's for good
                raise OSError(errno.EBUSY, "it has processes from outside this container")
            (own / LEAF).mkdir(exist_ok=True)
            for pid in inside:
                with suppress(ProcessLookupError):
                    (own / LEAF / "cgroup.procs").write_text(pid)
            (own / "cgroup.subtree_control").write_text("+memory")
        except OSError as error:
            if error.errno != errno.EBUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
