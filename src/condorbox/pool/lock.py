"""Let one command at a time on this machine change a pool."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from condorbox.console import note
from condorbox.rules.messages import Problem


@contextmanager
def held(pool: str) -> Iterator[None]:
    """The lock is on an empty folder, which any user can open. A lock file would belong to the first caller."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    path = f"/tmp/condorbox-{pool}.lock"
    try:
        with suppress(FileExistsError):
            os.mkdir(path)
            os.chmod(path, 0o555)
        folder = os.open(path, os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError as error:
        raise Problem(f"cannot lock {path}: {error.strerror}. Remove it") from None
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            note(f"Another command is changing pool {pool}. Waiting for it ...")
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
