"""A folder as a stream of tar, on its way between a laptop and the pool. Neither side trusts what the other sends."""

import os
import tarfile
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, NamedTuple, cast

from condorbox.rules.messages import Problem

MOST_FILES, MOST_BYTES = 100_000, 10 * 1024**3  # of a folder that a laptop sends. Folders and links count as files
IGNORE_FILE = ".condorboxignore"
FIX = f"Leave files out with --exclude or a {IGNORE_FILE}, or use a shared folder with --folder"
FILE, FOLDER, LINK = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE
CHUNK, BLOCK, LONGEST_HEADER = 256 * 1024, tarfile.BLOCKSIZE, 32 * 1024
Content = Iterable[bytes]


class Entry(NamedTuple):
    name: str  # from the folder, with slashes
    kind: bytes
    size: int = 0
    changed: float = 0
    is_a_program: bool = False
    target: str = ""  # of a link


def is_an_environment(folder: str | os.PathLike[str]) -> bool:
    """A virtualenv or a conda environment. It works only where it was made, so it travels in neither direction."""
    return any(os.path.lexists(os.path.join(folder, sign)) for sign in ("pyvenv.cfg", "conda-meta"))


def amount(size: int) -> str:
    power = min(3, max(0, size.bit_length() - 1) // 10)
    return f"{round(size / 1024**power, 1):g} {('bytes', 'KiB', 'MiB', 'GiB')[power]}"


def read(path: str | os.PathLike[str], size: int) -> Iterator[bytes]:
    """Exactly so many bytes of a file, and never through a link that has taken its place."""
    careful = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
            while size and (chunk := file.read(min(size, CHUNK))):
                size -= len(chunk)
                yield chunk
    except OSError as error:
        raise Problem(f"cannot read {path}: {error.strerror}") from None
    if size:
        raise Problem(f"{path} became shorter while it was read. Try again")


def _parts(entry: Entry, content: Content) -> Iterator[bytes]:
    info = tarfile.TarInfo(entry.name)
    info.type, info.size, info.mtime, info.linkname = entry.kind, entry.size, int(entry.changed), entry.target
    info.mode = 0o755 if entry.is_a_program or entry.kind != FILE else 0o644
    yield info.tobuf(tarfile.PAX_FORMAT, "utf-8")
    yield from content
    yield bytes(-entry.size % BLOCK)


def pack(entries: Iterable[tuple[Entry, Content]]) -> Iterator[bytes]:
    """Small files share a chunk."""
    gathered = bytearray()
    for part in chain.from_iterable(_parts(*each) for each in entries):
        gathered += part
        if len(gathered) >= CHUNK:
            yield bytes(gathered)
            gathered.clear()
    yield bytes(gathered + bytes(2 * BLOCK))


class _Source:
    """The chunks as a file for tarfile, which would read a header of any size, and take a cut-off for the end."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.chunks, self.left, self.position = filter(None, chunks), memoryview(b""), 0
        self.header_ends, self.last_read = LONGEST_HEADER, b""

    def until(self, end: int) -> Iterator[bytes]:
        while self.position < end:
            if not (left := self.left or memoryview(next(self.chunks, b""))):
                raise Problem("the archive was cut off before its end")
            part, self.left = left[: end - self.position], left[end - self.position :]
            self.position += len(part)
            yield bytes(part)

    def tell(self) -> int:
        return self.position

    def seek(self, position: int) -> None:
        if position < self.position:
            raise tarfile.ReadError("it leads backwards")
        for _ in self.until(position):
            pass

    def read(self, size: int) -> bytes:
        if size < 0 or self.position + size > self.header_ends:
            raise tarfile.ReadError("a header is too long")
        self.last_read = b"".join(self.until(self.position + size))
        return self.last_read


def _members(source: _Source) -> Iterator[tarfile.TarInfo]:
    try:
        with tarfile.TarFile(fileobj=cast(IO[bytes], source), encoding="utf-8") as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # it would keep them all
                archive.pax_headers = {}
                yield member
                source.header_ends = archive.offset + LONGEST_HEADER
        if source.last_read != bytes(BLOCK):
            raise tarfile.ReadError("a header is damaged")
    except (tarfile.TarError, ValueError, LookupError, OverflowError) as error:
        raise Problem(f"that is no uncompressed tar archive: {str(error)[:100]}") from None


def unpack(chunks: Iterable[bytes]) -> Iterator[tuple[Entry, Content]]:
    """No name leads out of the folder by itself. Links are the caller's to judge."""
    source = _Source(chunks)
    for member in _members(source):
        if (name := member.name.removeprefix("./")) == "." and member.isdir():
            continue
        if {"", ".", ".."} & set(name.split("/")) or "\0" in name + member.linkname:
            raise Problem(f"the archive has {member.name[:200]!r}, which is no plain path inside its folder")
        if member.type not in (FILE, FOLDER, LINK) or member.issparse() or member.size < 0:
            raise Problem(f"the archive has {name[:200]!r}, which is no ordinary file, folder or symbolic link")
        size, changed = member.size * member.isfile(), member.mtime if 0 <= member.mtime < 2**33 else 0
        entry = Entry(name, member.type, size, changed, bool(member.mode & 0o100), member.linkname * member.issym())
        yield entry, source.until(source.position + size)
