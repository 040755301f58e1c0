"""Look for mounted files, and replace a file in one step."""

import os
import re
from pathlib import Path

from condorbox.rules import layout


def files_in(folder: Path) -> list[Path]:
    """Hidden names are left out: Kubernetes keeps its own there."""
    return sorted(p for p in folder.glob("[!.]*") if p.is_file()) if os.path.exists(folder) else []


def _table() -> str:
    return os.fsdecode(Path("/proc/self/mountinfo").read_bytes())


def _sources() -> dict[Path, str]:
    """For each place where something is mounted: its path in the file system that it is from."""
    return {Path(point): source for _, source, point in layout.mounts(_table())}


def mounts() -> set[Path]:
    """Where something is mounted."""
    return set(_sources()) - {Path("/")}


def is_on_nfs(path: Path) -> bool:
    lines = (line for line in _table().split("\n") if re.search(" - nfs4? ", line))
    return any(path.is_relative_to(point) for _, _, point in layout.mounts("\n".join(lines)))


def may_be_the_hosts(folder: Path) -> bool:
    """Whether it is mounted with files in it, and is no volume that the engine made for this container alone."""
    source = _sources().get(folder)
    return bool(source and os.listdir(folder) and not re.search("/[0-9a-f]{64}(/_data)?$", source))


def on_a_mount(path: Path) -> bool:
    """Whether a change to it would be a change on the host."""
    return not mounts().isdisjoint((path, *path.parents))


def replace_text(path: Path, text: str) -> None:
    """In one step, since others may be reading it."""
    draft = path.with_suffix(".condorbox")
    draft.write_text(text, errors="surrogateescape")
    draft.replace(path)
