"""Read and change programs and libraries of any architecture."""

import subprocess
import sys
from pathlib import Path


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def patch(path: Path, *options: str | Path) -> str:
    command = ["/usr/bin/patchelf", *options, path]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def interpreter(program: Path) -> str:
    return patch(program, "--print-interpreter")


def needed(path: Path) -> list[str]:
    return patch(path, "--print-needed").split()


def search_path(path: Path) -> list[str]:
    return patch(path, "--print-rpath").replace(":", " ").split()


def redirect(library: Path, old: str, new: str) -> None:
    """Replace a path that is compiled in."""
    room = max(len(old), len(new)) + 1
    before, after = (path.encode().ljust(room, b"\0") for path in (old, new))
    content = library.read_bytes()
    if content.count(before) != 1:
        sys.exit(f"{library.name} no longer holds the path {old} exactly once; see contents.toml")
    library.write_bytes(content.replace(before, after))
