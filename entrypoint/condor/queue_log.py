"""The schedd's file of its queue: a log of changes to ads, a line each. The negotiator keeps usage in the same form."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from entrypoint.system import paths

NEW, DESTROY, SET, DELETE, BEGIN, END, FIRST = (b"%d" % number for number in range(101, 108))
SOUND = re.compile(rb"10[1-7](?: [^\0]*)?\n")
Ads = dict[bytes, dict[bytes, bytes]]  # by key, and then by the attribute's name in lower case


class Record(NamedTuple):
    kind: bytes
    key: bytes = b""  # 12.0 is a job, 012.-1 is what the jobs of cluster 12 share, and 0.0 is the queue itself
    name: bytes = b""
    value: bytes = b""

    def line(self) -> bytes:
        return b" ".join(filter(None, self)) + b"\n"


def parse(line: bytes) -> Record:
    return Record(*line[:-1].split(b" ", 3))


def has_lost_its_start(log: Path) -> bool:
    """The schedd writes spool_version only once it has begun a log."""
    version = log.with_name("spool_version")
    if not (version.exists() and version.stat().st_size):
        return False
    if not log.exists():
        return True
    with log.open("rb") as file:
        return file.read(len(FIRST)) != FIRST


def damage(log: Path) -> str | None:
    """What is wrong with it. A last line with no end is usual after a crash, and the schedd copes with that."""
    if has_lost_its_start(log):
        return "it is missing, empty or has lost its start"
    if log.exists():
        with log.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.endswith(b"\n") and not SOUND.fullmatch(line):
                    return f"line {number} is no record"
    return None


def committed(log: Path) -> Iterator[Record]:
    """Its sound records that change an ad, except those of a last transaction that did not end."""
    with log.open("rb") as file:
        unfinished = None
        for number, line in enumerate(file):
            if line.startswith((BEGIN, END)) and SOUND.fullmatch(line):
                unfinished = number if line.startswith(BEGIN) else None
        file.seek(0)
        for number, line in enumerate(file):
            if number == unfinished:
                return
            if SOUND.fullmatch(line) and line.startswith((NEW, DESTROY, SET, DELETE)):
                yield parse(line)


def replay(records: Iterable[Record], attributes: Collection[bytes]) -> Ads:
    """The ads that are left at the end, with only these attributes."""
    ads: Ads = {}
    for kind, key, name, value in records:
        if kind == NEW:
            ads.setdefault(key, {})
        elif kind == DESTROY:
            ads.pop(key, None)
        elif key in ads and name.lower() in attributes:
            if kind == SET:
                ads[key][name.lower()] = value
            else:
                ads[key].pop(name.lower(), None)
    return ads


def write(log: Path, records: Iterable[Record]) -> None:
    """Replace it in one step. It belongs to the owner of its folder."""
    draft, folder = log.with_suffix(".rewritten"), log.parent.stat()
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(Record(FIRST, b"1", b"CreationTimestamp", b"%d" % folder.st_mtime).line())
        file.writelines(map(Record.line, records))
        file.flush()
        if os.geteuid() == 0:
            os.fchown(file.fileno(), folder.st_uid, folder.st_gid)
        os.fsync(file.fileno())
    draft.replace(log)


def finding() -> str | None:
    """For doctor. Users may run that too, and cannot read the file."""
    try:
        cause = damage(paths.QUEUE_LOG)
    except PermissionError:
        return None
    return cause and (
        f"the queue's file {paths.QUEUE_LOG} is damaged: {cause}. Keep the jobs that can be read with `condorbox "
        "repair`, or with `condorbox-node repair` on this node. Or restore a backup"
    )


if __name__ == "__main__":  # for libexec/start-schedd
    raise SystemExit(os.EX_DATAERR if damage(paths.QUEUE_LOG) else 0)
