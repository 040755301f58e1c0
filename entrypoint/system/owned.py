"""Folders of the state volume that belong to an account, whoever had them at an earlier start."""

import os
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.system import files, squash
from entrypoint.system.passwd import Account


def make(folder: Path, mode: int, owner: Account | None = None) -> None:
    folder.mkdir(exist_ok=True)
    previous = folder.stat().st_uid
    if os.geteuid() == 0 and owner and previous != owner.uid:
        _hand_over(folder, previous, owner)
    elif os.geteuid() not in (0, previous):
        if os.access(folder, os.W_OK) and not os.listdir(folder):
            return  # a volume of its own
        raise Problem(f"{folder} belongs to uid {previous}, not {os.geteuid()}. Start as that uid, or chown it")
    folder.chmod(mode)


def _hand_over(folder: Path, previous: int, owner: Account) -> None:
    """Give the new owner all that the previous one had. Users' spooled files stay theirs."""
    for _, subfolders, names, parent in os.fwalk(folder):
        for name in (*subfolders, *names):
            if os.lstat(name, dir_fd=parent).st_uid == previous:
                os.chown(name, owner.uid, owner.gid, dir_fd=parent, follow_symlinks=False)
    os.chown(folder, owner.uid, owner.gid)


def make_home(user: Account) -> bool:
    """Return whether the home is new to this user."""
    if user.home.is_symlink() and user.home.lstat().st_uid not in (0, user.uid, os.geteuid()):
        raise Problem(f"{user.home} is a link that uid {user.home.lstat().st_uid} made. Remove it")
    if user.home.exists() and user.home.stat().st_uid == user.uid:
        return False
    squash.make_home(user) if squash.applies() else make(user.home, 0o700, user)
    return True


def make_read_only_home(user: Account) -> None:
    """For a worker that does not have the user's real home. What a job wrote to this one would be lost."""
    if files.mounts().isdisjoint((user.home, user.home.parent)):
        user.home.mkdir(exist_ok=True)
        os.chown(user.home, os.geteuid(), -1)
        user.home.chmod(0o555)
