"""Accounts as the container knows them.

They go in a passwd file that only the runtime reads, and also in /etc/passwd where that can be written.
"""

import os
import pwd
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from entrypoint.system import files, paths

NO_HOME = Path("/nonexistent")
GROUP_PREFIX = "condorbox-"  # of the name that we give a user's other group


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int
    home: Path = NO_HOME
    shell: str = "/usr/sbin/nologin"
    groups: tuple[int, ...] = field(default=(), compare=False)  # the other gids that SUBMIT_USER gives it

    @property
    def identity(self) -> str:
        """As SUBMIT_USER would spell it."""
        return f"{self.name}:{self.uid}:{self.gid}"

    @property
    def with_groups(self) -> str:
        return ":".join([self.identity, *map(str, self.groups)])


def of(entry: pwd.struct_passwd) -> Account:
    return Account(entry.pw_name, entry.pw_uid, entry.pw_gid, Path(entry.pw_dir), entry.pw_shell)


def known() -> dict[str, Account]:
    return {entry.pw_name: of(entry) for entry in reversed(pwd.getpwall())}


def person(name: str, uid: int, gid: int, *groups: int) -> Account:
    """An account with a home in the state folder, and the base's best shell."""
    shells = (shell for shell in ("/bin/bash", "/usr/bin/bash", "/bin/sh") if os.access(shell, os.X_OK))
    return Account(name, uid, gid, paths.HOMES / name, next(shells, str(paths.LIBEXEC / "sh")), groups)


def _rows(accounts: Sequence[Account]) -> dict[str, str]:
    return {a.name: f"x:{a.uid}:{a.gid}:{a.name}:{a.home}:{a.shell}" for a in accounts}


def add(accounts: Sequence[Account]) -> None:
    """Add those whose names are new."""
    _append(paths.RUN / "passwd", _rows(accounts))
    # For su and for jobs' own programs. The root file system may be read-only, or not ours.
    with suppress(OSError):
        Path("/etc").mkdir(exist_ok=True)
        _append(Path("/etc/passwd"), {"root": "x:0:0:root:/root:/bin/sh", **_rows(accounts)})
        if Path("/etc/shadow").exists():
            _append(Path("/etc/shadow"), {account.name: "*:::::::" for account in accounts})
    add_groups({account.name: account.gid for account in accounts})


def add_groups(gids: Mapping[str, int]) -> None:
    rows = {name: f"x:{gid}:" for name, gid in gids.items()}
    _append(paths.RUN / "group", rows)
    with suppress(OSError):
        _append(Path("/etc/group"), {"root": "x:0:", **rows})


def set_other_groups(accounts: Sequence[Account]) -> None:
    """For all the users at once. Whoever is not named loses the groups that we gave them."""
    gids = sorted({gid for account in accounts for gid in account.groups})
    rows = [f"{GROUP_PREFIX}{gid}:x:{gid}:{','.join(a.name for a in accounts if gid in a.groups)}" for gid in gids]

    def put_last(table: Path) -> None:
        lines = table.read_text(errors="surrogateescape").splitlines()
        if (wanted := [*(line for line in lines if not re.match(rf"{GROUP_PREFIX}(\d+):x:\1:", line)), *rows]) != lines:
            files.replace_text(table, "".join(f"{line}\n" for line in wanted))

    if os.geteuid() == 0:
        put_last(paths.RUN / "group")
        with suppress(OSError):
            put_last(Path("/etc/group"))


def _append(table: Path, rows: Mapping[str, str]) -> None:
    with table.open("a+", errors="surrogateescape") as file:
        file.seek(0)
        content = file.read()
        present = {line.partition(":")[0] for line in content.splitlines()}
        if added := "".join(f"{name}:{row}\n" for name, row in rows.items() if name not in present):
            file.write(added if content.endswith("\n") or not content else f"\n{added}")


def insist(accounts: Sequence[Account]) -> None:
    """Add these so that they win over any of the base's with the same name or uid, such as Ubuntu's uid 1000."""
    if not accounts:
        return
    add(accounts)
    if os.geteuid() == 0:
        _put_first(paths.RUN / "passwd", _rows(accounts))
        with suppress(OSError):  # a mounted file cannot be replaced, and is not ours to change
            _put_first(Path("/etc/passwd"), _rows(accounts))


def _put_first(table: Path, rows: Mapping[str, str]) -> None:
    lines = table.read_text(errors="surrogateescape").splitlines(keepends=True)
    others = [line for line in lines if line.partition(":")[0] not in rows]
    files.replace_text(table, "".join([*(f"{name}:{row}\n" for name, row in rows.items()), *others]))


@contextmanager
def acting_as(account: Account) -> Iterator[None]:
    """Touch a user's files with the user's rights, so that no link of theirs can lead root astray."""
    uid, gid = os.geteuid(), os.getegid()
    if uid:
        yield
        return
    groups = os.getgroups()
    os.setgroups(account.groups)
    os.setegid(account.gid)
    os.seteuid(account.uid)
    try:
        yield
    finally:
        os.seteuid(uid)
        os.setegid(gid)
        os.setgroups(groups)


def can_read(account: Account, path: Path) -> bool:
    def allows(entry: os.stat_result, group_bit: int, other_bit: int) -> bool:
        # An owner can always chmod it, and so counts as able to read it.
        in_group = entry.st_gid in (*os.getgrouplist(account.name, account.gid), *account.groups)
        return entry.st_uid == account.uid or bool(entry.st_mode & (group_bit if in_group else other_bit))

    return allows(path.stat(), stat.S_IRGRP, stat.S_IROTH) and all(
        allows(folder.stat(), stat.S_IXGRP, stat.S_IXOTH) for folder in path.parents
    )
