"""On a node that starts as root, keep what one account writes from running as another, or being read by one."""

import os
import stat
import struct
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from entrypoint.settings.declarations import Settings
from entrypoint.startup import shares
from entrypoint.system import base_files, files, paths
from entrypoint.system.messages import warn
from entrypoint.system.passwd import Account

# The mini image is for a project's tests, whose Dockerfile gives its accounts folders to work in.
SYSTEM_FOLDERS = tuple(Path("/", name) for name in ("bin", "etc", "lib", "lib64", "opt", "sbin", "usr"))
# The default ACL u::rwx,g::---,o::--- as the kernel stores it: a version, then a tag, the rights and no id for each.
ACL = "system.posix_acl_default"
OWNER_ALONE = struct.pack("<I" + "HHi" * 3, 2, 0x01, 0o7, -1, 0x04, 0, -1, 0x20, 0, -1)


def before_hooks(settings: Settings) -> None:
    """So that a hook can open a folder on purpose."""
    if os.geteuid() == 0 and settings.role != "head":
        base_files.close_to_everyone(SYSTEM_FOLDERS if settings.is_minicondor else [Path("/")])


def after_hooks(settings: Settings, accounts: Collection[Account]) -> None:
    if os.geteuid() == 0 and settings.role != "head" and not settings.is_minicondor:
        base_files.close_to(accounts)
        for folder in filter(Path.is_dir, map(Path.resolve, paths.TEMPORARY)):
            if not shares.holds(settings, folder) and not files.may_be_the_hosts(folder) and os.access(folder, os.W_OK):
                folder.chmod(0o1777)
                if not _keep_new_files_private(folder) and folder == Path("/tmp"):
                    warn("/tmp has no ACLs here, so jobs can read each other's files in it. Mount a volume there")


def _keep_new_files_private(folder: Path) -> bool:
    """Say whether that works. fuse-overlayfs takes the ACL, ignores it, and then makes no socket in the folder."""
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
