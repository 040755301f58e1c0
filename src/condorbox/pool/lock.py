"""Let one command at a time on this machine change a pool."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from condorbox.console import note
from condorbox.rules.messages import Problem


@contextmanager
def held(pool: str) -> Iterator[bool]:
    """Yield whether another command had it first.

    The lock is on an empty folder, which any user can open. A lock file would belong to the first caller.
    """
    if sys.platform == "win32":
        yield False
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
        has_waited = False
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            note(f"Another command is changing pool {pool}. Waiting for it ...")
            fcntl.flock(folder, fcntl.LOCK_EX)
            has_waited = True
        yield has_waited
    finally:
        os.close(folder)
