"""The container's cgroups, of either version: where they are, and whether HTCondor may make its own in them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")
LEAF = "daemons"
CONTROLLERS = ("memory", "pids")  # HTCondor asks for the two at once, and gets neither if one is missing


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


def for_jobs() -> str:
    """Make ready for a cgroup for each job, and return its BASE_CGROUP. That is empty if we may not write."""
    if os.geteuid() == 0:
        with suppress(OSError, StopIteration):
            return _in_v2() if (ROOT / "cgroup.procs").exists() else _in_v1()
    return ""


def _in_v1() -> str:
    own = next(folders(ROOT, membership(), "memory"))
    writable = all(os.access(path, os.W_OK) for path in (own, ROOT / "cpu,cpuacct", ROOT / "freezer"))
    return str(own.relative_to(ROOT / "memory") / "htcondor") if writable else ""


def _in_v2() -> str:
    """HTCondor puts jobs beside its own cgroup. So we step down into a leaf, which keeps them within the container's.

    A cgroup that also holds other processes is not ours to divide.
    """
    own = next(folders(ROOT, membership(), ""))
    lists = filter(Path.exists, (own / "cgroup.procs", own / LEAF / "cgroup.procs"))  # we may have started before
    inside = [pid for path in lists for pid in path.read_text().split()]
    if set(CONTROLLERS).difference((own / "cgroup.controllers").read_text().split()) or not _is_the_container(inside):
        return ""
    (own / LEAF).mkdir(exist_ok=True)
    for pid in inside:
        with suppress(ProcessLookupError):
            (own / LEAF / "cgroup.procs").write_text(pid)
    (own / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in CONTROLLERS))
    return "htcondor"


def _is_the_container(pids: list[str]) -> bool:
    return "1" in pids and "0" not in pids  # 0 stands for a process that we cannot see
