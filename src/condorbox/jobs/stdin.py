"""Our own stdin, which `run` passes on to its job."""

import os
import select
import stat
import sys
from collections.abc import Iterable, Iterator
from itertools import chain

CHUNK = 256 * 1024


def may_have_data() -> bool:
    """Not if it is a terminal, an empty file, or an empty pipe that has been closed."""
    if not sys.stdin:
        return False
    facts = os.fstat(0)
    if stat.S_ISCHR(facts.st_mode) or stat.S_ISREG(facts.st_mode):
        return facts.st_size > 0
    if not hasattr(select, "poll"):
        return True
    (look := select.poll()).register(0, select.POLLIN)
    return look.poll(0) != [(0, select.POLLHUP)]


def _read() -> bytes:
    while True:
        try:
            return os.read(0, CHUNK)
        except BlockingIOError:  # another program has made it non-blocking
            select.select([0], [], [])


def chunks() -> Iterator[bytes]:
    """A file keeps its position, so that a shell's `while read` loop around us loses no line."""
    if stat.S_ISREG(os.fstat(0).st_mode) and hasattr(os, "pread"):
        position = os.lseek(0, 0, os.SEEK_CUR)
        while chunk := os.pread(0, CHUNK, position):
            position += len(chunk)
            yield chunk
    else:
        yield from iter(_read, b"")


def framed(data: Iterable[bytes]) -> Iterator[bytes]:
    """Each chunk after its length, and last an empty one, so that the job can tell the end from a lost connection."""
    return (len(chunk).to_bytes(4) + chunk for chunk in chain(data, [b""]))
