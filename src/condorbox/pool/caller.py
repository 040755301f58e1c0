"""Who the caller is, and so whose pool or account it is when no user is named."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from condorbox.pool.options import Options, Share
from condorbox.rules import parsing
from condorbox.rules.messages import Problem

# Groups below the first are the machine's own, such as sudo, and would mean something else on the base.
PEOPLES_GIDS, DAEMONS_GID = range(1000, 2**31), 40000
MOST_GROUPS = 15  # NFS hears of 16, and a job has one more that marks its processes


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
    """As NAME:UID:GID[:GID...], of a caller who is not root."""
    if os.getuid():
        me = _named(os.getuid(), os.getgid(), os.environ.get("USER", ""))
        listed = {0, os.getgid(), *_groups_here(parsing.user(me))}  # `with_groups` keeps track of these
        return ":".join([me, *(str(gid) for gid in _owning(shares) if gid in os.getgroups() and gid not in listed)])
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


def _owning(shares: Sequence[Share]) -> list[int]:
    """The groups of these folders."""
    gids = set()
    for share in shares:
        with suppress(OSError):  # it is gone, or closed to the caller
            gids.add(os.stat(share.source).st_gid)
    return sorted(gids)


def _groups_here(user: parsing.User) -> list[int]:
    """Empty unless this machine has someone of that name and uid."""
    import pwd

    with suppress(KeyError):
        if user.ids and _named(user.ids[0], 0, "").startswith(f"{user.name}:"):
            entry = pwd.getpwuid(user.ids[0])
            return os.getgrouplist(entry.pw_name, entry.pw_gid)
    return []


def with_groups(chosen: Options) -> Options:
    """Give each user the groups that they have on this machine. They are not saved, so that a change is followed."""
    owning = _owning(chosen.share)

    def completed(user: parsing.User) -> str:
        wanted = (gid for gid in _groups_here(user) if gid in PEOPLES_GIDS or gid in owning)
        usable = {gid for gid in wanted if gid < 2**31 and gid not in parsing.TRACKING_GIDS}
        more = sorted(usable - {0, DAEMONS_GID, *user.numbers[1:]}, key=lambda gid: (gid not in owning, gid))
        return str(replace(user, groups=(*user.groups, *more[: max(0, MOST_GROUPS - len(user.groups))])))

    return replace(chosen, user=tuple(completed(parsing.user(each)) for each in chosen.user)) if owning else chosen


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
