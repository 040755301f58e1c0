"""Keep accounts from changing the base's files, since what one of them wrote there could run as another.

Mounts are left alone, since a change to one is a change on the host. The engine copies each file that we change.
"""

import json
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from condorbox.rules.messages import say
from entrypoint.system import files, paths
from entrypoint.system.passwd import Account

# The uids that own any of the files, and the gids that may write to any. Few accounts have one of them.
WRITERS = paths.RUN / "base-writers.json"
MANY = 1000  # files, which take long enough to be worth a word


def _entries(tops: Iterable[Path]) -> Iterator[tuple[str, os.stat_result]]:
    spared = {str(path) for path in (*files.mounts(), *map(Path.resolve, paths.TEMPORARY), paths.STATE)}
    pending = list(map(str, tops))
    while pending:
        path = pending.pop()
        with suppress(FileNotFoundError):
            if path not in spared and not stat.S_ISLNK((facts := os.lstat(path)).st_mode):
                yield path, facts
                if stat.S_ISDIR(facts.st_mode):
                    pending += [entry.path for entry in os.scandir(path) if not entry.is_symlink()]


def _is_read_only() -> bool:
    return bool(os.statvfs("/").f_flag & os.ST_RDONLY)


def _announce(count: int) -> None:
    if count >= MANY:
        say(f"making {count} of the base's files read-only. For a quicker start, let only root write to them")


def close_to_everyone(tops: Iterable[Path]) -> None:
    uids, gids, open_to_all = set(), set(), {}
    for path, facts in () if _is_read_only() else _entries(tops):
        uids.add(facts.st_uid)
        if facts.st_mode & stat.S_IWOTH:
            open_to_all[path] = stat.S_IMODE(facts.st_mode)
        elif facts.st_mode & stat.S_IWGRP:
            gids.add(facts.st_gid)
    _announce(len(open_to_all))
    for path, mode in open_to_all.items():
        os.chmod(path, mode & ~0o022)
    WRITERS.write_text(json.dumps([sorted(uids), sorted(gids)]))


def close_to(accounts: Collection[Account]) -> None:
    """Give root the files that these accounts own, and let their group read them. Call `close_to_everyone` first."""
    owners, writers = json.loads(WRITERS.read_text())
    own_groups = {account.uid: account.gid for account in accounts if account.uid in owners}
    gids = {gid for each in accounts for gid in (*os.getgrouplist(each.name, each.gid), *each.groups) if gid in writers}
    if not (own_groups or gids):
        return
    theirs = {
        path: facts
        for path, facts in _entries([Path("/")])
        if facts.st_uid in own_groups or (facts.st_gid in gids and facts.st_mode & stat.S_IWGRP)
    }
    _announce(len(theirs))
    for path, facts in theirs.items():
        mode = stat.S_IMODE(facts.st_mode) & ~0o022
        if facts.st_uid in own_groups:
            os.chown(path, 0, own_groups[facts.st_uid])
            mode = mode & 0o1705 | mode >> 3 & 0o050  # with no set-id bit, which would now be root's
        os.chmod(path, mode)
    WRITERS.write_text(json.dumps([sorted({*owners} - {*own_groups}), sorted({*writers} - gids)]))
