"""The folders of SHARED_DIRS. Nothing in them is ever changed. config.d/45-shared-folders.conf has their policy."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from condorbox.rules import layout, parsing
from condorbox.rules.messages import Problem
from entrypoint.settings.declarations import Settings
from entrypoint.settings.node import Admission
from entrypoint.startup.accounts import Accounts
from entrypoint.system import files
from entrypoint.system.passwd import Account


def checked(settings: Settings) -> tuple[Path, ...] | None:
    """Each folder under its given path, and under its real one, which is how a job's folder is recorded."""
    found = []
    for folder in settings.shared_dirs or ():
        if not os.path.isdir(folder):
            raise Problem(f"SHARED_DIRS names {folder}, which is no folder in this container. Mount it there")
        for path in (folder, *parsing.named("SHARED_DIRS", str(folder.resolve()), parsing.folders)):
            if ours := layout.reserved_around(path):
                raise Problem(f"SHARED_DIRS names {folder}, which overlaps the node's own {ours}. Mount it elsewhere")
            found.append(path)
    _refuse_writable_parts(found)
    # The innermost first, so that it is the one that a job is matched by.
    return tuple(sorted(dict.fromkeys(found), key=lambda path: -len(path.parts))) or None


def _refuse_writable_parts(folders: Sequence[Path]) -> None:
    """An engine may make a mount read-only, and leave writable a disk that is mounted inside it."""

    def is_read_only(path: Path) -> bool:
        with suppress(OSError):  # root may not look into it, and so neither may a job
            return bool(os.statvfs(path).f_flag & os.ST_RDONLY)
        return True

    for mount in files.mounts():
        share = max(filter(mount.is_relative_to, folders), key=lambda path: len(path.parts), default=None)
        if share and is_read_only(share) and not is_read_only(mount):
            raise Problem(
                f"{share} is shared read-only, but jobs could write to {mount}, which is mounted in it. Mount that "
                "read-only too, as `condorbox up` does, or name it in SHARED_DIRS"
            )


def holds(settings: Settings, path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in settings.shared_dirs or ())


def open_the_way(settings: Settings) -> None:
    """Let users pass through the base's own folders above a share, such as /root or /home/ubuntu."""
    for above in {parent for folder in settings.shared_dirs or () for parent in folder.parents}:
        if not files.on_a_mount(above) and not holds(settings, above):
            with suppress(OSError):  # the root file system may be read-only, or not ours
                above.chmod(above.stat().st_mode | stat.S_IXGRP | stat.S_IXOTH)


def admission(
    settings: Settings, people: Accounts, jobs: Sequence[Account], secrets: Sequence[Path]
) -> Admission | None:
    if not settings.learns_users:
        return None
    own = (people.daemon, *jobs)
    return Admission(
        given=[user.with_groups for user in people.users],
        names=[user.name for user in settings.users] if "SUBMIT_USER" in settings.given else None,
        has_homes=bool(settings.shared_homes),
        own_names=[account.name for account in own],
        own_ids=sorted({number for account in own for number in (account.uid, account.gid)}),
        open_secrets=list(map(str, secrets)),
    )
