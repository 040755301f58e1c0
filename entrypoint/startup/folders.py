"""The state folder, whether it is new, or left by an earlier start on another base."""

import fcntl
import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.profiles import prp
from entrypoint.settings.declarations import Settings
from entrypoint.startup.accounts import Accounts
from entrypoint.system import files, limits, owned, passwd, paths, squash
from entrypoint.system.passwd import Account

# The formats of the state folder. A release that changes its layout adds one, and migrates.
HOMES_INSIDE, HOMES_APART = "1", "2"
MARKER = paths.STATE / "format"


def claim() -> str | None:
    """Take the state folder for this node alone, and empty its run folder. Return its format, unless it is new."""
    paths.STATE.mkdir(parents=True, exist_ok=True)
    if any((volume / paths.HALF_RESTORED.name).exists() for volume in (paths.STATE, paths.HOMES)):
        raise Problem(f"a restore to the volumes at {paths.STATE} did not end. Run condorbox-node restore again")
    descriptor = os.open(MARKER, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise Problem(f"another node is using {paths.STATE}. Give each node a volume of its own") from None
    os.set_inheritable(descriptor, True)  # the lock lasts as long as the node
    if not (found := os.read(descriptor, 16).decode().strip()):
        set_format(HOMES_INSIDE)
    elif found not in (HOMES_INSIDE, HOMES_APART):
        raise Problem(f"{paths.STATE} has format {found}, from a newer condorbox. Use that release's image")

    paths.RUN.mkdir(exist_ok=True)
    for entry in paths.RUN.iterdir():
        shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
    if os.geteuid() == 0:
        _close_shared_volumes()
    if limits.volume_is_full():
        _make_space()
    return found or None


def set_format(number: str) -> None:
    """In place, since the file holds the node's lock."""
    with MARKER.open("r+") as marker:
        print(number, file=marker, flush=True)
        os.fsync(marker.fileno())


def _make_space() -> None:
    """Jobs that went down with this node may have filled the volume."""
    from entrypoint.guard import jobs, leftovers, sweeper

    if paths.EXECUTE.exists():
        sweeper.after_a_crash(paths.EXECUTE)
        leftovers.remove(leftovers.usual(()), jobs.slot_uids(), (), files.mounts(), careful=False)
    if limits.volume_is_full():
        raise Problem(f"the volume at {paths.STATE} is full. Free some space, or make it larger")


def _close_shared_volumes() -> None:
    """Kubernetes makes volumes that anyone can write, where a job could swap a file that root runs."""
    for folder in (paths.STATE, paths.RUN, paths.RUNTIME, paths.INJECTED):
        if folder.exists() and folder.stat().st_mode & (stat.S_IWGRP | stat.S_IWOTH):
            with suppress(OSError):  # a read-only mount is closed already
                folder.chmod(0o755)


def create(settings: Settings, accounts: Accounts) -> None:
    daemon = accounts.daemon
    for folder in (paths.SPOOL, paths.EXECUTE, paths.DAEMONS):
        owned.make(folder, 0o755, daemon)
    # A starter logs the arguments of its job, which are not for other jobs to read.
    owned.make(paths.LOG, 0o750 if settings.role == "worker" else 0o755, daemon)
    for folder, mode in ((paths.KEYS, 0o700), (paths.TOKENS, 0o700), (paths.RUN / "tmp", 0o1777)):
        owned.make(folder, mode)
    for folder in (paths.HOMES, paths.SLOT_HOMES, prp.CONFIG, paths.RUN / "config.d"):
        if not folder.exists():
            owned.make(folder, 0o755)
    if not os.path.exists("/tmp"):
        with suppress(OSError):
            owned.make(Path("/tmp"), 0o1777)
    if settings.serves("submit"):
        _make_homes(accounts.users)
    elif not settings.shared_homes:
        for user in accounts.users:
            owned.make_read_only_home(user)


def _make_homes(users: Sequence[Account]) -> None:
    uids, names = {user.uid for user in users}, {user.name for user in users}
    for home in paths.HOMES.iterdir() if os.geteuid() == 0 else ():
        # The home's user has left, and someone else now has the uid. It is root's until they return.
        if home.name not in names and home.is_dir() and home.lstat().st_uid in uids and home not in files.mounts():
            heir = next(user for user in users if user.uid == home.lstat().st_uid)
            if not squash.applies():
                owned.make(home, 0o700, Account("root", 0, 0))
            elif not os.path.lexists(paths.HOMES / heir.name):  # or else it is one more folder of the same person's
                raise Problem(
                    f"{home} belongs to a uid that {heir.name} now has, and {squash.SQUASHED}. Choose another uid, "
                    "or on the server give that folder to root"
                )
    for user in users:
        if user.home.parent == paths.HOMES and owned.make_home(user):
            with passwd.acting_as(user), suppress(FileExistsError), (user.home / ".profile").open("x") as profile:
                profile.write(f". {paths.RUNTIME}/condor.sh\n")
