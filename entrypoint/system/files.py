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


def mounts() -> set[Path]:
    """Where something is mounted."""
    points = (line.split(b" ")[4] for line in Path("/proc/self/mountinfo").read_bytes().splitlines())
    plain = (re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point) for point in points)
    return {Path(os.fsdecode(point)) for point in plain} - {Path("/")}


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
