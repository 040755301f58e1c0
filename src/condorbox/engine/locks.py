"""Locks between the commands that run on this machine."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from condorbox.console import note
from condorbox.rules.messages import Problem


@contextmanager
def held(name: str, rival: str, *, shared: bool = False) -> Iterator[bool]:
    """The lock is on an empty folder, which any user can open. A lock file would belong to the first caller.

    It yields whether another command had it first. `rival` then says what we wait for.
    """
    if sys.platform == "win32":
        yield False
        return
    import fcntl

    path, kind = f"/tmp/condorbox-{name}.lock", fcntl.LOCK_SH if shared else fcntl.LOCK_EX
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
            fcntl.flock(folder, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            note(f"{rival}. Waiting for it ...")
            fcntl.flock(folder, kind)
            has_waited = True
        yield has_waited
    finally:
        os.close(folder)
