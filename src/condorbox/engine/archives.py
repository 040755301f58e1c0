"""Tar files for the engine: files to put in a container, and build contexts. Each hashes the same everywhere."""

import hashlib
import io
import tarfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast


def only_file(chunks: Iterable[bytes]) -> bytes:
    """The content of the one file in a tar stream."""
    with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as tar:
        return cast(io.BytesIO, tar.extractfile(tar.getmembers()[0])).read()


def archive(
    files: Mapping[str, bytes],
    shared_folders: tuple[str, ...] = (),
    links: Mapping[str, str] | None = None,
    private: tuple[str, ...] = (),
) -> bytes:
    """A tar file with fixed order, owners, times and modes. Scripts are executable, and only root reads `private`."""
    links = links or {}
    folders = {str(parent) for name in [*files, *shared_folders, *links] for parent in Path(name).parents} - {"."}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name in sorted({*folders, *shared_folders, *files, *links}):
            entry, content = tarfile.TarInfo(name), files.get(name, b"")
            entry.size = len(content)
            if name in private:
                entry.mode = 0o600
            elif name in files:
                entry.mode = 0o755 if content.startswith(b"#!") else 0o644
            elif name in links:
                entry.type, entry.mode, entry.linkname = tarfile.SYMTYPE, 0o777, links[name]
            else:
                entry.type, entry.mode = tarfile.DIRTYPE, 0o1777 if name in shared_folders else 0o755
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@dataclass(frozen=True)
class Recipe:
    dockerfile: str
    files: Mapping[str, bytes]
    shared_folders: tuple[str, ...] = ()
    links: Mapping[str, str] = field(default_factory=dict)

    def context(self) -> bytes:
        return archive({**self.files, "Dockerfile": self.dockerfile.encode()}, self.shared_folders, self.links)

    def split(self) -> tuple["Recipe", list[str]]:
        """The steps up to the last that adds files, and the instructions after it, which only set metadata."""
        lines = [line for line in self.dockerfile.replace("\\\n", "").splitlines() if line and line[0] != "#"]
        end = 1 + max(index for index, line in enumerate(lines) if line.startswith("COPY "))
        return replace(self, dockerfile="\n".join(lines[:end])), lines[end:]

    def digest(self) -> str:
        return hashlib.sha256(self.context()).hexdigest()[:16]
