"""Give a user whom the base has already a home on the volume, with all that the image has in the old one."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from entrypoint.settings.declarations import Settings
from entrypoint.startup import keyring, shares
from entrypoint.startup.accounts import Accounts
from entrypoint.system import files, owned, passwd, paths
from entrypoint.system.messages import say, warn

# More than this is an installation, which would slow each start and fill the volume.
MOST_FILES, MOST_BYTES = 500, 20 * 1024**2
# The time that we give a copy. While it has that, the user has not changed it, and a newer image's file replaces it.
UNCHANGED = 946684800


def move_to_the_volume(settings: Settings, people: Accounts) -> None:
    if os.geteuid():
        return  # then an account that is named is ours from the start
    if settings.is_minicondor:
        return  # Dockerfiles and tests name /home/submituser
    for user in people.users:
        old, new = user.home, paths.HOMES / user.name
        if old == new or files.on_a_mount(old) or shares.holds(settings, old):
            continue
        if new in files.mounts() and new.stat().st_uid not in (0, user.uid):
            continue  # someone else's folder on the host
        moved = replace(user, home=new)
        owned.make_home(moved)
        # A system account's home, such as /, is not its own.
        if os.path.isdir(old) and (old.stat().st_uid == user.uid or old.name == user.name):
            only_linked = {*files.mounts(), *(path.resolve() for path in keyring.secret_files(settings))}
            with passwd.acting_as(user):
                furnish(old.resolve(), new, only_linked)
        passwd.insist([moved])
        say(f"the home of {user.name} is {new}, which outlives this container, instead of {old}")


def furnish(old: Path, new: Path, only_linked: Collection[Path]) -> None:
    """Copy what is small, so that changes to it last, and link the rest. What the user has made is never replaced."""
    for target in new.iterdir():
        if target.is_symlink() and target.readlink() == old / target.name:
            target.unlink()  # ours, for an earlier image
    for source in old.glob("*"):
        target = new / source.name
        with suppress(OSError):  # the user could not have read it there either
            if not any(path.is_relative_to(source) for path in only_linked) and _is_small(source):
                _copy(source, target)
            elif os.path.lexists(target):
                warn(f"{target} hides the container's {source}. To have that there, rename it and restart the node")
            else:
                target.symlink_to(source)


def _is_small(path: Path) -> bool:
    size = path.lstat().st_size
    for count, inner in enumerate(() if path.is_symlink() else path.rglob("*"), 1):
        size += inner.lstat().st_size
        if count > MOST_FILES or size > MOST_BYTES:
            return False
    return size <= MOST_BYTES


def _copy(source: Path, target: Path) -> None:
    if source.is_dir() and not source.is_symlink():
        if not os.path.lexists(target):
            target.mkdir(mode=source.stat().st_mode & 0o777 | 0o700)
        for entry in source.iterdir() if target.is_dir() and not target.is_symlink() else ():
            with suppress(OSError):
                _copy(entry, target / entry.name)
    elif not os.path.lexists(target) or target.lstat().st_mtime == UNCHANGED:
        target.unlink(missing_ok=True)
        shutil.copy(source, target, follow_symlinks=False)
        os.utime(target, (UNCHANGED, UNCHANGED), follow_symlinks=False)
