"""An index of HTCondor's history, which takes 5 KB a task and is too slow to read whole for each command.

The index is only a cache. The supervisor brings it up to date, and a reader takes what it lacks from the history.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO

from entrypoint.jobs.listing import records
from entrypoint.jobs.listing.history_files import INDEX, every_file
from entrypoint.jobs.listing.records import Attempt

CHUNK = 8 * 1024**2
ALWAYS_KEPT = 3  # files, however old
COLUMNS = ", ".join(Attempt._fields)
SLOTS = ", ".join("?" * len(Attempt._fields))
# An index with another schema is made anew, so add to this when records.py reads an ad in a new way.
SCHEMA = f"CREATE TABLE finished ({COLUMNS}, file, PRIMARY KEY (cluster, process, queued))"
BANNER = b"\n*** "  # begins the last line of each ad


def _key(file: BinaryIO) -> str:
    """Its first banner. Its name changes when it is rotated, and its inode when it is restored."""
    return next((line for line in file if line.startswith(BANNER[1:]) and line.endswith(b"\n")), b"").hex()


def _batches(file: BinaryIO, offset: int) -> Iterator[tuple[list[Attempt], int]]:
    """The whole ads after this offset, a few MB at a time, each batch with the offset after it."""
    file.seek(offset)
    pending = b""
    while chunk := file.read(CHUNK):
        pending += chunk
        last = pending.rfind(BANNER, 0, pending.rfind(b"\n"))
        if last >= 0:
            end = pending.index(b"\n", last + 1) + 1
            ads = pending[:last].decode(errors="replace").split(BANNER.decode())
            pending, offset = pending[end:], offset + end
            yield [records.attempt(records.Ad(text), has_left=True) for text in ads], offset


def beyond(read: Mapping[str, int]) -> Iterator[tuple[str, list[Attempt], int]]:
    """What the history has beyond these offsets. Each batch comes with its file's key, and the offset after it."""
    for path in every_file():
        with suppress(FileNotFoundError), path.open("rb") as file:
            key = _key(file)
            yield key, [], read.get(key, 0)
            yield from ((key, *batch) for batch in _batches(file, read.get(key, 0)))


def offsets(index: sqlite3.Connection) -> dict[str, int]:
    """Raises sqlite3.Error unless it is an index of this release."""
    if not index.execute("SELECT 1 FROM sqlite_master WHERE sql = ?", [SCHEMA]).fetchone():
        raise sqlite3.DatabaseError("the index has another schema")
    return dict(index.execute("SELECT file, offset FROM files").fetchall())


def create(index: sqlite3.Connection) -> None:
    index.executescript(
        f"""BEGIN; {SCHEMA};
        CREATE INDEX by_job ON finished (job);
        CREATE INDEX by_time ON finished (changed);
        CREATE TABLE files (file PRIMARY KEY, offset); COMMIT"""
    )


def _catch_up(index: sqlite3.Connection) -> None:
    present = set()
    for key, attempts, offset in beyond(read := offsets(index)):
        present.add(key)
        if attempts:
            with index:
                index.executemany(f"REPLACE INTO finished VALUES ({SLOTS}, ?)", ((*each, key) for each in attempts))
                index.execute("REPLACE INTO files VALUES (?, ?)", [key, offset])
    for gone in read.keys() - present:
        with index:
            index.execute("DELETE FROM finished WHERE file = ?", [gone])
            index.execute("DELETE FROM files WHERE file = ?", [gone])


def _remove_old_files(seconds: int) -> None:
    by_age = sorted(set(every_file()), key=lambda path: -path.stat().st_mtime)
    for path in by_age[ALWAYS_KEPT:]:
        if path.stat().st_mtime < time.time() - seconds:
            path.unlink()


def update(kept_seconds: int) -> None:
    _remove_old_files(kept_seconds)
    try:
        with closing(sqlite3.connect(INDEX, timeout=60)) as index:
            _catch_up(index)
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError):  # such as a full disk
            raise
        for path in (Path(f"{INDEX}-journal"), INDEX):
            path.unlink(missing_ok=True)
        with closing(sqlite3.connect(INDEX, timeout=60)) as index:
            create(index)
            _catch_up(index)


if __name__ == "__main__":
    os.nice(10)
    update(int(sys.argv[1]))
