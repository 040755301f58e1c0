"""For a user who exists in the base image, make a home on the volume, with the old home's files."""

import filecmp
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from condorbox.rules.messages import say, warn
from entrypoint.settings.declarations import Settings
from entrypoint.startup import keyring, shares
from entrypoint.startup.accounts import Accounts
from entrypoint.system import files, owned, passwd, paths

# A larger file would fill the volume, and an installation works only where it was made. Both are linked.
LARGEST_COPY = 20 * 1024**2
MARKS_OF_AN_INSTALLATION = ("conda-meta", "pyvenv.cfg")
# The time that we give a copy. While it has that, the user has not changed it, and a newer image's file replaces it.
UNCHANGED = 946684800


def move_to_the_volume(settings: Settings, people: Accounts) -> None:
    if os.geteuid() or not settings.serves("submit") or not settings.profile.keeps_homes_on_the_volume:
        return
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
    """Copy what people work on, so that changes to it last. What the user has made is never replaced."""
    for target in new.iterdir():
        if target.is_symlink() and target.readlink() == old / target.name:
            target.unlink()  # ours, for an earlier image
    for source in old.glob("*"):
        target = new / source.name
        with suppress(OSError):  # the user could not have read it there either
            if source in only_linked or _is_better_linked(source):
                if os.path.lexists(target):
                    warn(f"{target} hides the container's {source}. To have that there, rename it and restart the node")
                else:
                    target.symlink_to(source)
            elif source.is_dir() and not source.is_symlink():
                if not os.path.lexists(target):
                    target.mkdir(mode=source.stat().st_mode & 0o777 | 0o700)
                if not target.is_symlink():
                    furnish(source, target, only_linked)
            elif not os.path.lexists(target) or _follows_another_image(source, target):
                target.unlink(missing_ok=True)
                shutil.copy(source, target, follow_symlinks=False)
                os.utime(target, (UNCHANGED, UNCHANGED), follow_symlinks=False)


def _is_better_linked(path: Path) -> bool:
    is_installation = any(os.path.exists(path / mark) for mark in MARKS_OF_AN_INSTALLATION)
    return not path.is_symlink() and (is_installation or (path.is_file() and path.stat().st_size > LARGEST_COPY))


def _follows_another_image(source: Path, target: Path) -> bool:
    is_unchanged = target.lstat().st_mtime == UNCHANGED
    return is_unchanged and (source.is_symlink() or not filecmp.cmp(source, target, shallow=False))
