"""Write a backup of volumes that are in use.

The queue, the history and the usage are logs, which only grow or are replaced whole. So their lengths at one moment
are a snapshot of them all, and no daemon has to wait. Every other file is read as it is when its turn comes.
"""

import os
import subprocess
import tarfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

from condorbox.rules import backups, parsing
from condorbox.rules.messages import Problem, warn
from entrypoint.backup import tar
from entrypoint.condor import queue_log
from entrypoint.system import paths, squash

STATES = ("submit", "head")  # the volumes that are a node's state folder
QUEUE, USAGE = (path.relative_to(paths.STATE) for path in (paths.QUEUE_LOG, paths.USAGE_LOG))
LOGS = (str(QUEUE), str(USAGE), "spool/history", "spool/history.[0-9]*")
# Of a state folder. A start makes them again. The earlier logs of a queue would bring back its claims.
LEFT_OUT = ("run", "log", "execute", "history-index.sqlite*", "spool/local_univ_execute/*", f"{QUEUE}.*", f"{USAGE}.*")
# What tar says of a file that was changed, removed or replaced under it.
CHANGED = (
    "changed as we read it|padding with zeros|No such file or directory|Not a directory|Invalid argument"
    "|Too many levels of symbolic links"
)
END = bytes(2 * backups.BLOCK)  # of a tar file
TRIES, PAUSE = 100, 0.02
Lengths = dict[str, tuple[int, int]]  # each log's inode and size, by its name in the backup


def _logs(volumes: Mapping[str, Path]) -> dict[str, Path]:
    states = ((name, volumes[name]) for name in STATES if name in volumes)
    return {f"{name}/{log.relative_to(root)}": log for name, root in states for each in LOGS for log in root.glob(each)}


def _lengths(volumes: Mapping[str, Path]) -> Lengths:
    return {name: (facts.st_ino, facts.st_size) for name, log in _logs(volumes).items() for facts in [log.stat()]}


def _snapshot(volumes: Mapping[str, Path], stack: ExitStack) -> dict[str, tuple[BinaryIO, int]]:
    """Each log, open, with its length in a moment when none was being written. A busy queue gets shorter pauses."""
    for attempt in range(TRIES):
        with ExitStack() as opened, suppress(FileNotFoundError):
            before = _lengths(volumes)
            files = {name: opened.enter_context(log.open("rb")) for name, log in _logs(volumes).items()}
            time.sleep(PAUSE / (1 + attempt))
            if _lengths(volumes) == before and files.keys() == before.keys():
                stack.push(opened.pop_all())
                return {name: (file, before[name][1]) for name, file in files.items()}
    raise Problem("the queue kept changing, so it could not be copied. Try again when fewer jobs are being submitted")


def _member(name: str, file: BinaryIO, size: int) -> Iterator[bytes]:
    entry, facts = tarfile.TarInfo(name), os.fstat(file.fileno())
    entry.size, entry.mode, entry.mtime = size, facts.st_mode & 0o777, int(facts.st_mtime)
    entry.uid, entry.gid = facts.st_uid, facts.st_gid
    yield entry.tobuf()
    while size:
        if not (chunk := file.read(min(size, backups.CHUNK))):
            raise Problem(f"{name} became shorter while it was read. Try again")
        size -= len(chunk)
        yield chunk
    yield backups.padding(entry.size)


def _members(name: str, volume: Path, inner: Iterable[str], **who: Any) -> Iterator[bytes]:
    """Less the end of tar's archive. Given several folders, tar would remember every file in case it came twice."""
    place = volume.relative_to("/")
    words = ["--create", "--format=posix", "--sparse", "--ignore-failed-read", "--anchored", "--blocking-factor=1"]
    words += ["--pax-option=delete=atime,delete=ctime", "--warning=no-file-ignored", "--warning=no-file-removed"]
    words += [f"--transform=s,^{place}\\(/\\|$\\),{name}\\1,S"]
    words += [f"--exclude={place}/{each}" for each in ("lost+found", *(LOGS + LEFT_OUT) * (name in STATES), *inner)]
    with tar.running(Path("/"), [*words, str(place)], CHANGED, stdout=subprocess.PIPE, **who) as process:
        assert process.stdout
        last = b""
        for chunk in backups.chunks(process.stdout):
            last += chunk
            yield last[: -len(END)]
            last = last[-len(END) :]


def _squashed_homes(name: str) -> Iterator[bytes]:
    """Root cannot read them, so each is read as its owner."""
    homes = sorted(home for home in paths.HOMES.iterdir() if parsing.ACCOUNT.fullmatch(home.name))
    yield from _members(name, paths.HOMES, [home.name for home in homes])
    for home in homes:
        yield from _members(f"{name}/{home.name}", home, (), **squash.as_the_owner(home))


def pack(volumes: Mapping[str, Path], pool: str = "", options: str = "") -> Iterator[bytes]:
    """All but the seal."""
    if "submit" in volumes and (damage := queue_log.damage(volumes["submit"] / QUEUE)):
        warn(f"the queue's file is damaged: {damage}. Keep your earlier backups, and run doctor")
    yield backups.Manifest(sorted(volumes), pool, options).member()
    with ExitStack() as stack:
        for name, (file, size) in _snapshot(volumes, stack).items():
            yield from _member(name, file, size)
    # The spool comes first, since a job that ends takes its files there along.
    for name in sorted(volumes, key=lambda name: name != "submit"):
        inner = [each.name for each in volumes.values() if each.parent == volumes[name]]  # a node's homes
        is_squashed = volumes[name] == paths.HOMES and squash.applies()
        yield from _squashed_homes(name) if is_squashed else _members(name, volumes[name], inner)
    yield END
