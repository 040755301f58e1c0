"""Fill empty volumes from a backup. Until all is done each has a mark, and no node starts on a marked volume."""

import os
import subprocess
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from condorbox.rules import backups
from condorbox.rules.messages import Problem
from entrypoint.backup import holds, repair, tar
from entrypoint.backup.packing import QUEUE, USAGE
from entrypoint.condor import queue_log
from entrypoint.system import paths

CAUSE = "restored from a backup, and the original pool may still run it"
# One user's endless path, or a disk with no ACLs, must not cost everyone their backup.
HARMLESS = "File name too long|Cannot set '.*: Operation not supported|in the future|implausibly old time stamp.*"
ROOTS_VOLUME = r"^\w+: Cannot (change mode|utime).*"  # Kubernetes gives a pod only the group of a volume's own folder
MARK = paths.HALF_RESTORED.name


def _contents(volume: Path) -> list[Path]:
    return [path for path in volume.iterdir() if path.name not in ("lost+found", MARK)]


def _clear(volumes: Collection[Path]) -> None:
    for volume in volumes:
        if contents := _contents(volume):
            subprocess.run([paths.LIBEXEC / "busybox", "rm", "-rf", *contents], check=False)


def _extract(folder: Path, names: Iterable[str], data: Iterator[bytes]) -> None:
    """tar takes only the members below these names. It refuses `..`, and makes links that lead outside last of all."""
    words = ["--extract", "--same-permissions", *names]
    harmless = f"{HARMLESS}|{ROOTS_VOLUME}" if os.geteuid() else HARMLESS
    with tar.running(folder, words, harmless, stdin=subprocess.PIPE, bufsize=0) as process:
        assert process.stdin
        for chunk in data:
            with suppress(BrokenPipeError):  # the checksum tells best why tar has stopped
                process.stdin.write(chunk)


def _inside(volume: Path, name: Path) -> Path:
    """We are about to write there, so no link from the backup may be on the way."""
    if (path := volume / name).resolve() != path or (path.exists() and not path.is_file()):
        raise Problem(f"the backup's {name} is no plain file, so condorbox did not make it. Use another backup")
    return path


def _hold_the_jobs(volume: Path) -> Iterator[str]:
    log = _inside(volume, QUEUE)
    if queue_log.damage(log):
        yield "The backup's queue was damaged."
        yield from repair.from_the_file(log, spares_running_jobs=False, cause=CAUSE)
    elif log.exists():
        ads = queue_log.replay(queue_log.committed(log), holds.ATTRIBUTES)
        if held := holds.rewrite(log, log, ads, CAUSE):
            yield f"Holding {held} job{'s' * (held > 1)}, which the original pool may still run."


def _free_the_slots(volume: Path) -> None:
    """The negotiator would charge users for their running jobs' slots over all the time since the backup."""
    if (log := _inside(volume, USAGE)).exists():
        queue_log.write(log, (each for each in queue_log.committed(log) if not each.key.startswith(b"Resource.")))


def unpack(file: IO[bytes], folder: Path) -> list[str]:
    """Each volume is a folder in this one. Return sentences that say what became of the jobs."""
    manifest, data = backups.read(file, "the backup")
    volumes = {name: folder.resolve() / name for name in manifest.volumes}
    for volume in volumes.values():
        if not volume.is_dir():
            raise Problem(f"the backup has a volume {volume.name}. Mount an empty one at {volume}")
        if _contents(volume) and not (volume / MARK).exists():
            raise Problem(f"{volume} has files in it, and a restore overwrites nothing. Mount an empty volume there")
    for volume in volumes.values():
        with suppress(FileExistsError):
            (volume / MARK).touch(exist_ok=False)
    _clear(volumes.values())  # of what a restore that was killed has left
    try:
        _extract(folder, volumes, data)
        said = list(_hold_the_jobs(volumes["submit"])) if "submit" in volumes else []
        if "head" in volumes:
            _free_the_slots(volumes["head"])
    except (Problem, OSError):
        _clear(volumes.values())
        raise
    os.sync()
    for volume in volumes.values():
        (volume / MARK).unlink()
    return said
