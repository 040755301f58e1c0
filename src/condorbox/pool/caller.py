"""Who the caller is, and so whose pool or account it is when no user is named."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from condorbox.pool.options import Share
from condorbox.rules import parsing
from condorbox.rules.messages import Problem


def uid() -> int:
    """The caller's uid, or that of whoever called sudo."""
    return os.getuid() or int(os.environ.get("SUDO_UID", 0))


def give(path: Path) -> None:
    """Give the file to whoever called sudo, if anyone did."""
    if uid() != os.getuid():
        os.lchown(path, uid(), int(os.environ.get("SUDO_GID", -1)))


def among(users: Sequence[str]) -> str | None:
    """The name of the caller's own account: the one with their uid, or with their name and no uid."""
    accounts = [user.split(":") for user in users]
    own_name = identity(()).partition(":")[0] if uid() else None
    by_uid = (name for name, *ids in accounts if ids and int(ids[0]) == uid())
    return next(by_uid, own_name if [own_name] in accounts else None)


def identity(shares: Sequence[Share]) -> str:
    """As NAME:UID:GID, of a caller who is not root."""
    if os.getuid():
        return _named(os.getuid(), _group_for(shares), os.environ.get("USER", ""))
    return _named(uid(), int(os.environ.get("SUDO_GID", 0)), os.environ.get("SUDO_USER", ""))


def account(shares: Sequence[Share]) -> str | None:
    """As NAME:UID:GID. None if root shares only its own folders, and only to be read."""
    if uid():
        return identity(shares)
    for share in sorted(shares, key=lambda share: share.read_only):
        if (folder := os.stat(share.source)).st_uid:
            return _named(folder.st_uid, folder.st_gid, "")
    if written := next((share for share in shares if not share.read_only), None):
        raise Problem(
            f"--share {written.source} is root's, and no job runs as root. Give the folder to a user, or add "
            "--user NAME:UID for one who may write there"
        )
    return None


def _group_for(shares: Sequence[Share]) -> int:
    """An account has one group. Where a folder is someone else's, take the one through which the caller gets in."""
    folders = (os.stat(share.source) for share in sorted(shares, key=lambda share: share.read_only))
    through = (each.st_gid for each in folders if each.st_uid != os.getuid() and each.st_gid in os.getgroups())
    return next(filter(None, through), os.getgid())


def with_ids(user: str) -> str:
    """A bare name that this machine knows means that person, whose files the shared folders hold."""
    import pwd  # here, since Windows has none

    with suppress(KeyError):
        if (entry := pwd.getpwnam(user)).pw_uid:
            return f"{user}:{entry.pw_uid}:{entry.pw_gid or entry.pw_uid}"
    return user


def _named(uid: int, gid: int, name: str) -> str:
    import pwd

    with suppress(KeyError):
        entry = pwd.getpwuid(uid)
        name, gid = entry.pw_name, gid or entry.pw_gid
    # Directory services give names such as jane@example.org and LAB\jane, which HTCondor would take apart.
    name = name.partition("@")[0].rpartition("\\")[2]
    with suppress(ValueError):
        return f"{parsing.user(name).name}:{uid}:{gid or uid}"
    return f"user{uid}:{uid}:{gid or uid}"
