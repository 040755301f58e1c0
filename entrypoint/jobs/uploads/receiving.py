"""Unpack a laptop's folder as it comes. One that is refused or cut off leaves nothing."""

import os
import posixpath
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from condorbox.jobs import archives
from condorbox.jobs.archives import FIX, FOLDER, LINK, MOST_BYTES, MOST_FILES, Content, Entry, amount
from condorbox.rules.messages import Problem
from entrypoint.jobs.uploads.upload import Upload

LONGEST_PATH, DEEPEST = 1024, 100
SPARE_BYTES, SPARE_FILES = 5 * 1024**3, 100_000  # stay free for the queue and for jobs, or a tenth of a small disk


class TooLarge(Problem):
    pass


def check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise TooLarge(f"the folder is over the limit of {MOST_FILES:,} files and {amount(MOST_BYTES)}. {FIX}")


def check_room(where: Path, files: int, size: int) -> None:
    disk = os.statvfs(where)
    room = max(0, disk.f_bavail * disk.f_frsize - min(SPARE_BYTES, disk.f_blocks * disk.f_frsize // 10))
    if size + files * min(4096, disk.f_frsize) > room:
        raise TooLarge(f"the pool's disk is too full for this folder, and has {amount(room)} to spare. {FIX}")
    if disk.f_files and files > disk.f_favail - min(SPARE_FILES, disk.f_files // 10):
        raise TooLarge(f"the pool's disk has too many files to take those of this folder. {FIX}")


def _stays_inside(link: Entry) -> bool:
    """It may climb only at its start, through real folders. Whatever link it then meets stays inside too."""
    steps = link.target.removeprefix("./").removesuffix("/").split("/")
    return (
        steps == posixpath.normpath(link.target).split("/") and all(steps) and steps.count("..") <= link.name.count("/")
    )


def _write(path: Path, entry: Entry, content: Content) -> None:
    with open(
        os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755 if entry.is_a_program else 0o644), "wb"
    ) as file:
        for chunk in content:
            check_room(path, 0, len(chunk))  # other uploads and jobs use the disk meanwhile
            file.write(chunk)
    os.utime(path, (entry.changed, entry.changed))


def _unpack(chunks: Iterable[bytes], top: Path) -> None:
    folders, count, size = {""}, 0, 0
    for entry, content in archives.unpack(chunks):
        steps = entry.name.split("/")
        if len(steps) > DEEPEST or len(os.fsencode(entry.name)) > LONGEST_PATH:
            raise Problem(f"the path {entry.name[:200]!r} is over {LONGEST_PATH} bytes or {DEEPEST} folders. {FIX}")
        if entry.kind == LINK and not _stays_inside(entry):
            raise Problem(f"the link {entry.name[:200]!r} may lead out of the folder. {FIX}")
        needed = ("/".join(steps[:depth]) for depth in range(len(steps) + (entry.kind == FOLDER)))
        new = [each for each in needed if each not in folders]
        files = max(1, len(new) + (entry.kind != FOLDER))
        check_size(count := count + files, size := size + entry.size)
        check_room(top, files, entry.size)
        try:
            for each in new:
                (top / each).mkdir()  # it fails where there is a link, so nothing is written through one
                folders.add(each)
            if entry.kind == LINK:
                (top / entry.name).symlink_to(entry.target)
            elif entry.kind != FOLDER:
                _write(top / entry.name, entry, content)
        except OSError as error:
            raise Problem(f"cannot unpack {entry.name[:200]!r}: {error.strerror}") from None


@contextmanager
def drafted(upload: Upload, chunks: Iterable[bytes]) -> Iterator[Upload]:
    """Beside that upload. What is left of it in the end is deleted."""
    draft = Upload(Path(tempfile.mkdtemp(prefix=".draft-", dir=upload.path.parent)))
    try:
        draft.files.mkdir()
        _unpack(chunks, draft.files)
        draft.write_the_list()
        yield draft
    finally:
        draft.remove()


def receive(upload: Upload, chunks: Iterable[bytes]) -> None:
    """If it is there already, the first answer was lost, and a job may be using it. So it stays as it is."""
    with drafted(upload, chunks) as draft:
        if not upload.path.exists():
            draft.path.rename(upload.path)
