"""Homes on NFS with root_squash, where root is taken for nobody. Only a home's owner can make, fill or move it."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from condorbox.rules.messages import Problem
from entrypoint.system import files, passwd, paths
from entrypoint.system.passwd import Account

SQUASHED = f"the volume at {paths.HOMES} takes root for nobody (root_squash)"
ON_THE_SERVER = "In its folder on the server, run:"


@cache
def applies() -> bool:
    if os.geteuid() or paths.HOMES not in files.mounts():
        return False
    try:
        with tempfile.TemporaryDirectory(dir=paths.HOMES, prefix=".trial-") as trial:
            return os.stat(trial).st_uid != 0
    except PermissionError:
        return True


@contextmanager
def adding_as(owner: Account) -> Iterator[None]:
    """Add to the volume's top folder. If that is nobody's, we can open it meanwhile."""
    mode = stat.S_IMODE(paths.HOMES.stat().st_mode)
    with suppress(PermissionError):
        paths.HOMES.chmod(mode | 0o1777)
    try:
        with passwd.acting_as(owner):
            yield
    finally:
        with suppress(PermissionError):
            paths.HOMES.chmod(mode)


def refresh(*homes: Path) -> None:
    """Call this before root looks at a home. On Linux 7.2 its first look fails if the owner has used the home since.

    The client then also asks for a directory delegation, which the server refuses to nobody.
    """
    for home in homes:
        os.path.lexists(home)


def owner_of(path: Path) -> Account:
    refresh(path)
    return Account(path.name, path.lstat().st_uid, path.lstat().st_gid)


def as_the_owner(path: Path) -> dict[str, Any]:
    """Options for subprocess."""
    owner = owner_of(path)
    return {"user": owner.uid, "group": owner.gid, "extra_groups": []}


def make_home(user: Account) -> None:
    if os.path.lexists(user.home):
        change = f"chown -R {user.uid}:{user.gid} {user.name}"
        cause = f"{user.home} belongs to uid {user.home.lstat().st_uid}, not {user.uid}, and {SQUASHED}"
        raise Problem(f"{cause}. Give the user that uid. Or, if the home is theirs, run on the server: {change}")
    try:
        with adding_as(user):
            user.home.mkdir(mode=0o700)
    except PermissionError:
        make = f"install -d -o {user.uid} -g {user.gid} -m 700 {user.name}"
        raise Problem(f"{user.name} has no home, and {SQUASHED}. {ON_THE_SERVER} {make}") from None
