"""Whether the nodes have in a shared folder what this machine has.

A container keeps the folder that it was given, and the disks that were mounted in it then. It does not follow when
the folder is replaced, or a disk comes or goes.
"""

import os
import re
import shlex
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path, PurePosixPath

from condorbox.engine import Container, Engine
from condorbox.pool.options import Share
from condorbox.rules import layout
from condorbox.rules.layout import BUSYBOX

BOOT, TABLE = Path("/proc/sys/kernel/random/boot_id"), Path("/proc/self/mountinfo")
# An engine's own mounts, where it keeps its data in a shared folder, and places that wait for a mount.
NO_DISK = re.compile(r" - (overlay|fuse\.fuse-overlayfs|nsfs|autofs|tmpfs shm) |/containers/storage/overlay")


def inside(folder: str, table: str) -> dict[PurePosixPath, str]:
    """What is mounted below a folder, by its path from there. The table is in the format of mountinfo."""
    found: dict[PurePosixPath, str] = {}
    for device, root, point in layout.mounts("\n".join(filterfalse(NO_DISK.search, table.split("\n")))):
        path = PurePosixPath(point)
        if path.is_relative_to(folder) and (place := path.relative_to(folder)).parts:
            found = {other: disk for other, disk in found.items() if not other.is_relative_to(place)}  # now hidden
            found[place] = f"{device} {root}"
    return found


def _own_table() -> str:
    return TABLE.read_text(errors="replace") if TABLE.exists() else ""


def _disks(share: Share, shares: Sequence[Share], folder: str, table: str) -> dict[PurePosixPath, str]:
    """The disks in a share, except where another share covers them."""
    inner = [each.target for each in shares if share.target in map(str, PurePosixPath(each.target).parents)]
    found = inside(folder, table).items()
    return {place: disk for place, disk in found if not any(map((share.target / place).is_relative_to, inner))}


def read_only_throughout(engine: Engine, shares: Sequence[Share]) -> list[Share]:
    """Add a share for each disk that is mounted in a read-only share. Docker before 25 leaves such disks writable."""
    table = _own_table() if engine.machine.is_this_one else ""
    parts = (
        replace(share, source=str(share.source / place), target=str(share.target / place))
        for share in shares
        if share.read_only
        for place in _disks(share, shares, share.source, table)
    )
    return [*shares, *parts]


def why_closed(folder: str) -> str | None:
    """For a folder that the engine may not reach. It looks the folder up as root, whom NFS takes for nobody."""
    closed = []
    with suppress(OSError):
        for above in reversed(Path(folder).parents):
            closed += [str(above)] * (not above.stat().st_mode & stat.S_IXOTH)
    if not closed:
        return None
    return (
        f"the engine may not pass through {closed[0]} to {folder}, as on NFS with root_squash. Either share all of "
        f"{closed[0]}, or let others pass through it, which opens the files whose own modes allow that: "
        f"chmod o+x {shlex.join(closed)}"
    )


def outdated(engine: Engine, node: Container, shares: Sequence[Share]) -> Iterator[Path]:
    """The shared folders that a running node does not see as this machine does."""
    if not shares or node.state != "running":
        return
    script = f'cat {BOOT}; for folder; do stat -c %d:%i "$folder" 2>/dev/null || echo; done; cat {TABLE}'
    answer = engine.execute(node.name, [BUSYBOX, "sh", "-c", script, "sh", *(share.target for share in shares)])
    if answer.status or not BOOT.exists() or not answer.output.startswith(BOOT.read_text()):
        return  # the engine has a kernel of its own, and other numbers for its disks
    _, *folders, table = answer.output.split("\n", len(shares) + 1)
    for share, theirs in zip(shares, folders, strict=True):
        source, ours = share.as_it_is_now().source, "gone"
        with suppress(FileNotFoundError, NotADirectoryError):
            try:
                facts = os.stat(source)
            except PermissionError:
                continue  # it is another user's
            ours = f"{facts.st_dev}:{facts.st_ino}"
        if theirs not in (ours, ""):
            yield Path(source)
        else:
            differing = (
                _disks(share, shares, source, _own_table()).items() ^ _disks(share, shares, share.target, table).items()
            )
            yield from (Path(source, place) for place in dict(differing))
