"""The files that jobs leave outside their sandboxes, found by their owner."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from entrypoint.system import files, paths

SHM = Path("/dev/shm")
OPEN_TO_OTHERS = stat.S_IWGRP | stat.S_IWOTH


@dataclass(frozen=True)
class Place:
    """A folder that jobs can write to. A slot account's files there are all leftovers. A user's may not be."""

    folder: Path
    kept: frozenset[str] | None  # the names that were there before any job. None if it may be someone else's folder

    @classmethod
    def at(cls, folder: Path) -> "Place":
        return cls(folder, None if files.may_be_the_hosts(folder) else frozenset(os.listdir(folder)))


def usual(shared: Collection[Path]) -> list[Place]:
    folders = {folder.resolve() for folder in paths.TEMPORARY if os.access(folder, os.R_OK | os.W_OK)}
    found = [Place.at(folder) for folder in folders if not any(map(folder.is_relative_to, shared))]
    return [*found, Place(paths.RUN / "tmp", None)]


def _owned(
    parent: int, path: Path, uids: Collection[int], spared: Collection[Path], *, careful: bool
) -> Iterator[tuple[int, str, os.stat_result]]:
    """Each topmost entry of theirs, with its open folder. Jobs may be moving things, so no link is followed."""
    for name in os.listdir(parent):
        with suppress(OSError, RecursionError):
            if path / name in spared:
                continue
            entry = os.lstat(name, dir_fd=parent)
            common = stat.S_ISDIR(entry.st_mode) and entry.st_mode & OPEN_TO_OTHERS
            if entry.st_uid in uids and not (careful and common and entry.st_mode & stat.S_IWOTH):
                yield parent, name, entry
            elif common:
                child = os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
                try:
                    yield from _owned(child, path / name, uids, spared, careful=careful)
                finally:
                    os.close(child)


def _find(
    places: Iterable[Place], slots: Collection[int], people: Collection[int], spared: Collection[Path], *, careful: bool
) -> Iterator[tuple[int, str, os.stat_result]]:
    """With `careful`, a folder that anyone can write to is only looked into: another job may be using it."""
    for place in places:
        with suppress(OSError):
            parent = os.open(place.folder, os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                yield from _owned(parent, place.folder, slots, spared, careful=careful)
                if people and place.kept is not None:
                    kept = {*spared, *(place.folder / name for name in place.kept)}
                    yield from _owned(parent, place.folder, people, kept, careful=careful)
            finally:
                os.close(parent)


def tree(folder: str | Path, parent: int | None = None) -> Iterator[os.stat_result]:
    with suppress(OSError):
        for _, subfolders, names, descriptor in os.fwalk(folder, dir_fd=parent):
            for name in (*subfolders, *names):
                with suppress(OSError):
                    yield os.lstat(name, dir_fd=descriptor)


def listing(
    places: Iterable[Place], slots: Collection[int], people: Collection[int], spared: Collection[Path]
) -> Iterator[os.stat_result]:
    for parent, name, entry in _find(places, slots, people, spared, careful=True):
        yield entry
        yield from tree(name, parent) if stat.S_ISDIR(entry.st_mode) else ()


def remove(
    places: Iterable[Place], slots: Collection[int], people: Collection[int], spared: Collection[Path], *, careful: bool
) -> None:
    for parent, name, entry in _find(places, slots, people, spared, careful=careful):
        with suppress(OSError):
            if stat.S_ISDIR(entry.st_mode):
                _remove_tree(name, parent)
            else:
                os.unlink(name, dir_fd=parent)


def _remove_tree(name: str, parent: int) -> None:
    if os.geteuid():  # only root can empty a folder that its owner has closed
        os.chmod(name, 0o700, dir_fd=parent)
        for _, subfolders, _, descriptor in os.fwalk(name, dir_fd=parent):
            for each in subfolders:
                if stat.S_ISDIR(os.lstat(each, dir_fd=descriptor).st_mode):
                    os.chmod(each, 0o700, dir_fd=descriptor)
    shutil.rmtree(name, dir_fd=parent, ignore_errors=True)


def close(places: Iterable[Place], people: Collection[int], spared: Collection[Path]) -> None:
    """Keep their files from other users, for as long as another job of theirs may need them."""
    for parent, name, entry in _find(places, (), people, spared, careful=True):
        with suppress(OSError, NotImplementedError):  # it is a link
            os.chmod(name, stat.S_IMODE(entry.st_mode) & 0o700, dir_fd=parent, follow_symlinks=False)
