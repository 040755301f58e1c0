"""Bring an upload up to date for a retry. What the job wrote, and nobody has fetched, is set aside and not replaced."""

import fcntl
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.jobs.uploads import receiving
from entrypoint.jobs.uploads.upload import Upload, mark


@contextmanager
def _alone(upload: Upload) -> Iterator[None]:
    with (upload.path / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _set_aside(path: Path, job: str) -> None:
    """Under the name that a laptop would give it."""
    names = (f"{path.stem}.job-{job}{f'-{number}' * (number > 1)}{path.suffix}" for number in count(1))
    path.rename(next(each for each in map(path.with_name, names) if not os.path.lexists(each)))


def _move(new: Path, place: Path, job: str, sent: str | None, *, is_fetched: bool) -> None:
    """`sent` is the mark of what was sent there. No link is left in the place of a folder, so none is followed."""
    is_a_folder = stat.S_ISDIR(new.lstat().st_mode)
    if os.path.lexists(place):
        was_a_folder = stat.S_ISDIR((facts := place.lstat()).st_mode)
        if is_a_folder and was_a_folder:
            return
        if was_a_folder or not (is_fetched or mark(facts) == sent):
            _set_aside(place, job)
        elif is_a_folder:
            place.unlink()
    place.mkdir() if is_a_folder else new.replace(place)


def update(upload: Upload, chunks: Iterable[bytes], job: str, *, has_ended: bool) -> None:
    """Nothing changes until all has come."""
    with receiving.drafted(upload, chunks) as draft, _alone(upload):
        sent, version = upload.sent(), upload.changes().version
        is_fetched = has_ended and upload.is_fetched(version)
        try:
            for name in sorted(draft.sent()):
                _move(draft.files / name, place := upload.files / name, job, sent.get(name), is_fetched=is_fetched)
                sent[name] = mark(place.lstat())
        except OSError as error:
            raise Problem(f"cannot update {name[:200]!r} on the pool: {error.strerror}. Submit the job again") from None
        finally:
            upload.write_the_list(sent)
