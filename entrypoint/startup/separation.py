"""On a node that starts as root, keep what one account writes from running as another, or being read by one."""

import os
import stat
import struct
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from condorbox.rules.messages import warn
from entrypoint.settings.declarations import Settings
from entrypoint.startup import shares
from entrypoint.system import base_files, files, paths
from entrypoint.system.passwd import Account

# The default ACL u::rwx,g::---,o::--- as the kernel stores it: a version, then a tag, the rights and no id for each.
ACL = "system.posix_acl_default"
OWNER_ALONE = struct.pack("<I" + "HHi" * 3, 2, 0x01, 0o7, -1, 0x04, 0, -1, 0x20, 0, -1)


def before_hooks(settings: Settings) -> None:
    """This comes first, so that a hook can open a folder again on purpose."""
    if os.geteuid() == 0 and settings.role != "head":
        base_files.close_to_everyone(settings.profile.read_only_folders)


def after_hooks(settings: Settings, accounts: Collection[Account]) -> None:
    if os.geteuid() == 0 and settings.role != "head" and settings.profile.keeps_users_apart:
        base_files.close_to(accounts)
        for folder in filter(Path.is_dir, map(Path.resolve, paths.TEMPORARY)):
            if not shares.holds(settings, folder) and not files.may_be_the_hosts(folder) and os.access(folder, os.W_OK):
                folder.chmod(0o1777)
                if not _keep_new_files_private(folder) and folder == Path("/tmp"):
                    warn("/tmp has no ACLs here, so jobs can read each other's files in it. Mount a volume there")


def _keep_new_files_private(folder: Path) -> bool:
    """Return whether that works. fuse-overlayfs takes the ACL, ignores it, and then makes no socket in the folder."""
    trial = folder / f".condorbox-{os.urandom(8).hex()}"
    with suppress(OSError):
        os.setxattr(folder, ACL, OWNER_ALONE)
        trial.touch(0o644, exist_ok=False)
        mode = trial.stat().st_mode
        trial.unlink()
        if not mode & stat.S_IROTH:
            return True
        os.removexattr(folder, ACL)
    return False
