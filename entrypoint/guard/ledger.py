"""What the jobs of each worker on this machine have, as a file for each worker on a volume that they share."""

import fcntl
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

# A slot's next job starts within this time, so until then the slot still counts as taken.
LINGER_SECONDS = 1


class Promise(NamedTuple):
    cpus: int
    memory: int  # MiB
    gpus: list[str]
    ended: float | None = None  # by the machine's monotonic clock

    @property
    def counts(self) -> bool:
        return self.ended is None or time.monotonic() < self.ended + LINGER_SECONDS


Promises = Mapping[str, Promise]  # by slot


class Ledger:
    """A worker keeps a lock on its own file, so the others can tell when it has died."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name
        folder.chmod(0o700)
        with self.locked():
            self.file = (folder / name).open("a")
            fcntl.flock(self.file, fcntl.LOCK_EX)
            self.write({})

    @contextmanager
    def locked(self) -> Iterator[None]:
        """All reading and writing is done inside this."""
        descriptor = os.open(self.folder, os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def write(self, promises: Promises) -> None:
        with suppress(OSError), (self.folder / self.name).open("r+") as file:  # the disk may be full
            file.write(json.dumps(promises))
            file.truncate()

    def others(self) -> tuple[dict[str, Promises], dict[str, Promises]]:
        """By host name: the workers that are alive, and those that have died."""
        alive, dead = dict[str, Promises](), dict[str, Promises]()
        for path in (path for path in self.folder.iterdir() if path.name != self.name):
            with path.open() as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    found = dead
                except BlockingIOError:
                    found = alive
                found[path.name] = {}
                with suppress(ValueError):  # the disk was full
                    found[path.name] = {slot: Promise(*each) for slot, each in json.load(file).items()}
        return alive, dead

    def forget(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)
