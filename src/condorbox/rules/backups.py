"""A backup's file. It is a tar file, so that `tar` can take one lost file out of it.

Its first member is the manifest. Then comes a folder for each volume. After tar's own end, one last block has the
SHA-256 of all that came before.
"""

import hashlib
import json
import re
import tarfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain
from typing import IO

from condorbox.rules.messages import Problem

FORMAT = 1
MANIFEST, LARGEST_MANIFEST = "condorbox-backup.json", 64 * 1024**2
BLOCK, CHUNK = tarfile.BLOCKSIZE, 1024**2
# The volumes that a backup holds, by their names after the pool's.
VOLUME = re.compile(r"head|submit|homes|(head|submit|worker)-credentials|volume-[0-9a-f]{8}")


@dataclass(frozen=True)
class Manifest:
    volumes: list[str]
    pool: str = ""  # this and the options are empty in a backup of one node
    options: str = ""
    made: int = field(default_factory=lambda: int(time.time()))

    def member(self) -> bytes:
        text = json.dumps({"format": FORMAT} | asdict(self)).encode()
        entry = tarfile.TarInfo(MANIFEST)
        entry.size, entry.mode, entry.mtime = len(text), 0o600, self.made
        return entry.tobuf(tarfile.USTAR_FORMAT) + text + padding(len(text))


def padding(size: int) -> bytes:
    """What fills up the last block of a member."""
    return bytes(-size % BLOCK)


def chunks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK), b"")


def _seal(digest: str) -> bytes:
    return f"sha256 {digest}\n".encode().ljust(BLOCK, b"\0")


def sealed(data: Iterable[bytes]) -> Iterator[bytes]:
    digest = hashlib.sha256()
    for chunk in data:
        digest.update(chunk)
        yield chunk
    yield _seal(digest.hexdigest())


def checked(data: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Pass it on, and raise at the end unless it was whole."""
    digest, last = hashlib.sha256(), b""
    for chunk in data:
        yield chunk
        last += chunk
        digest.update(last[:-BLOCK])
        last = last[-BLOCK:]
    if last != _seal(digest.hexdigest()):
        raise Problem(f"{name} is damaged or cut short: its checksum does not match. Use another copy")


def read(file: IO[bytes], name: str) -> tuple[Manifest, Iterator[bytes]]:
    """The manifest, and all of the file as `checked` passes it on."""
    try:
        entry = tarfile.TarInfo.frombuf(header := file.read(BLOCK), "utf-8", "replace")
        if entry.name != MANIFEST or not 0 < entry.size <= LARGEST_MANIFEST:
            raise ValueError
        stored = json.loads(text := file.read(entry.size))
        if (found := stored.pop("format")) > FORMAT:
            raise Problem(f"{name} has format {found}, from a newer condorbox. Use that release")
        manifest = Manifest(**stored)
        if list(map(type, vars(manifest).values())) != [list, str, str, int] or not manifest.volumes:
            raise ValueError
        if not all(map(VOLUME.fullmatch, manifest.volumes)):
            raise ValueError
    except (tarfile.HeaderError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise Problem(f"{name} is not a condorbox backup, or its start is damaged. Use another file") from None
    return manifest, checked(chain([header, text], chunks(file)), name)
