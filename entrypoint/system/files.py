"""Look for mounted files, and write private or shared ones."""

import os
import re
from pathlib import Path


def present(path: Path) -> bool:
    """Whether it exists, as far as this uid can tell."""
    return os.path.exists(path)


def files_in(folder: Path) -> list[Path]:
    """Hidden names are left out: Kubernetes keeps its own there."""
    return sorted(p for p in folder.glob("[!.]*") if p.is_file()) if present(folder) else []


def _sources() -> dict[Path, str]:
    """For each place where something is mounted: its path in the file system that it is from."""
    rows = (line.split(b" ")[3:5] for line in Path("/proc/self/mountinfo").read_bytes().splitlines())
    plain = ([re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), path) for path in row] for row in rows)
    return {Path(os.fsdecode(point)): os.fsdecode(source) for source, point in plain}


def mounts() -> set[Path]:
    """Where something is mounted."""
    return set(_sources()) - {Path("/")}


def may_be_the_hosts(folder: Path) -> bool:
    """Whether it is mounted with files in it, and is no volume that the engine made for this container alone."""
    source = _sources().get(folder)
    return bool(source and os.listdir(folder) and not re.search("/[0-9a-f]{64}(/_data)?$", source))


def on_a_mount(path: Path) -> bool:
    """Whether a change to it would be a change on the host."""
    return not mounts().isdisjoint((path, *path.parents))


def write_private(path: Path, content: bytes) -> None:
    """Write a new file that only its owner can read, whatever was at that name before."""
    path.unlink(missing_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)


def replace_text(path: Path, text: str) -> None:
    """In one step, since others may be reading it."""
    draft = path.with_suffix(".condorbox")
    draft.write_text(text, errors="surrogateescape")
    draft.replace(path)
