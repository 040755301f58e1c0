"""The System V shared memory, semaphores and message queues that jobs leave. Only their maker may remove them."""

import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from entrypoint.guard.procfs import LIBC
from entrypoint.system import paths


@dataclass(frozen=True)
class Object:
    name: str  # KIND:ID
    uid: int
    held: int  # bytes of memory


def objects() -> Iterator[Object]:
    for kind in ("shm", "sem", "msg"):
        with suppress(FileNotFoundError):
            heading, *rows = map(str.split, Path("/proc/sysvipc", kind).read_text().splitlines())
            for row in (dict(zip(heading, each, strict=False)) for each in rows):
                yield Object(f"{kind}:{row[heading[1]]}", int(row["cuid"]), int(row.get("rss", 0)))


def remove(uids: Collection[int]) -> None:
    theirs = [each for each in objects() if each.uid in uids]
    for uid in {each.uid for each in theirs}:
        names = [each.name for each in theirs if each.uid == uid]
        subprocess.run([paths.LIBEXEC / "run-module", __name__, *names], user=uid, env={}, check=True)


if __name__ == "__main__":
    for kind, number in (name.split(":") for name in sys.argv[1:]):
        getattr(LIBC, f"{kind}ctl")(int(number), 0, 0)  # 0 is IPC_RMID, in either place
