"""The accounts of daemons, users and jobs.

They go in a passwd file that only the runtime reads, and also in /etc/passwd where that can be written.
"""

import grp
import os
import pwd
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from entrypoint.settings import parsing
from entrypoint.settings.declarations import Settings
from entrypoint.system import paths
from entrypoint.system.messages import Problem

# High, so that a file mounted from the host is none of theirs; under 65534, to fit a user namespace.
DAEMON_UID, FIRST_USER_UID, FIRST_JOB_UID = 40000, 40001, 50001
NO_HOME = Path("/nonexistent")


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int
    home: Path = NO_HOME
    shell: str = "/usr/sbin/nologin"


@dataclass(frozen=True)
class Accounts:
    daemon: Account
    users: tuple[Account, ...]


def _from(entry: pwd.struct_passwd) -> Account:
    return Account(entry.pw_name, entry.pw_uid, entry.pw_gid, Path(entry.pw_dir), entry.pw_shell)


def known() -> dict[str, Account]:
    return {entry.pw_name: _from(entry) for entry in reversed(pwd.getpwall())}


def people() -> list[Account]:
    """Every account with a home of its own: ours, the base's, and those that a hook made."""
    with_home = (account for account in known().values() if account.uid and os.path.isdir(account.home))
    return [account for account in with_home if account.home.stat().st_uid == account.uid]


def _free_ids(first: int) -> Iterator[int]:
    # A home outlives its user's place in SUBMIT_USER, and must not pass to someone else.
    homes = {home.lstat().st_uid for home in paths.HOMES.glob("*")}
    taken = homes | {account.uid for account in known().values()} | {group.gr_gid for group in grp.getgrall()}
    return (uid for uid in range(first, 65534) if uid not in taken)


def _shell() -> str:
    shells = ("/bin/bash", "/usr/bin/bash", "/bin/sh")
    return next((shell for shell in shells if os.access(shell, os.X_OK)), str(paths.LIBEXEC / "sh"))


def create(settings: Settings) -> Accounts:
    plan = _plan_for_root(settings) if os.geteuid() == 0 else _plan_for_one_uid(settings)
    _record([plan.daemon, *plan.users])
    return plan


def _plan_for_root(settings: Settings) -> Accounts:
    existing, free = known(), _free_ids(FIRST_USER_UID)
    uid = next(_free_ids(DAEMON_UID)) if DAEMON_UID in {a.uid for a in existing.values()} else DAEMON_UID
    daemon = existing.get(settings.daemon_user, Account(settings.daemon_user, uid, uid))

    def user(name: str) -> Account:
        home = paths.HOMES / name
        # A home from an earlier start, or mounted from the host, decides the uid.
        owner = home.stat() if home.exists() else None
        ids = (owner.st_uid, owner.st_gid) if owner and owner.st_uid else (next(n for n in free if n != uid),) * 2
        return existing.get(name, Account(name, ids[0], ids[-1], home, _shell()))

    users = tuple(map(user, settings.users)) if settings.serves("submit") else ()
    uids = [0, daemon.uid, *(user.uid for user in users)]
    if len(set(uids)) < len(uids):
        listed = ", ".join(f"{account.name} ({account.uid})" for account in (daemon, *users))
        raise Problem(f"SUBMIT_USER and HTCONDOR_USER need a uid each, and not root's, but have: {listed}")
    return Accounts(daemon, users)


def _plan_for_one_uid(settings: Settings) -> Accounts:
    """Without root there is one account for everything."""
    uid, gid = os.geteuid(), os.getegid()
    if not settings.serves("submit"):
        return Accounts(Account(settings.daemon_user, uid, gid), ())
    me = Account(settings.users[0], uid, gid, paths.HOMES / settings.users[0], _shell())
    if "SUBMIT_USER" not in settings.given:
        # The base's name for this uid is the one that its user expects.
        with suppress(KeyError, ValueError):
            theirs = _from(pwd.getpwuid(uid))
            (name,) = parsing.users(theirs.name)
            me = Account(name, uid, gid, theirs.home if os.access(theirs.home, os.W_OK) else me.home, me.shell)
    return Accounts(me, (me,))


def create_for_jobs(settings: Settings, daemon: Account, cpus: int) -> list[Account]:
    """One account for each slot there can be: slot1_1... if partitionable, slot1... if static."""
    if os.geteuid() or not settings.serves("worker"):
        return []
    # A few more than the CPUs, as a finished slot may keep its number for a moment.
    slots = [f"{kind}{n + 1}" for n in range(cpus + 4) for kind in ("slot1_", "slot")]
    existing, free = known(), _free_ids(FIRST_JOB_UID)
    names = [settings.slot_user] if settings.slot_user else slots
    jobs = [existing.get(name, Account(name, uid, uid)) for name, uid in zip(names, free, strict=False)]
    if any(job.uid in (0, daemon.uid) for job in jobs):
        raise Problem(f"SLOT_USER={settings.slot_user} has the uid of root or of the daemons. Choose another")
    _record(jobs)
    return jobs


def _record(accounts: Sequence[Account]) -> None:
    tables = {
        "passwd": {a.name: f"x:{a.uid}:{a.gid}:{a.name}:{a.home}:{a.shell}" for a in accounts},
        "group": {a.name: f"x:{a.gid}:" for a in accounts},
        "shadow": {a.name: "*:::::::" for a in accounts},
    }
    for table in ("passwd", "group"):
        _append(paths.RUN / table, tables[table])
    # For su and for jobs' own programs. The root file system may be read-only, or not ours.
    with suppress(OSError):
        Path("/etc").mkdir(exist_ok=True)
        _append(Path("/etc/passwd"), {"root": "x:0:0:root:/root:/bin/sh", **tables["passwd"]})
        _append(Path("/etc/group"), {"root": "x:0:", **tables["group"]})
        if Path("/etc/shadow").exists():
            _append(Path("/etc/shadow"), tables["shadow"])


def _append(table: Path, rows: dict[str, str]) -> None:
    with table.open("a+", errors="surrogateescape") as file:
        file.seek(0)
        content = file.read()
        present = {line.partition(":")[0] for line in content.splitlines()}
        if added := "".join(f"{name}:{row}\n" for name, row in rows.items() if name not in present):
            file.write(added if content.endswith("\n") or not content else f"\n{added}")


@contextmanager
def acting_as(account: Account) -> Iterator[None]:
    """Touch a user's files with the user's rights, so that no link of theirs can lead root astray."""
    uid, gid = os.geteuid(), os.getegid()
    if uid:
        yield
        return
    groups = os.getgroups()
    os.setgroups([])
    os.setegid(account.gid)
    os.seteuid(account.uid)
    try:
        yield
    finally:
        os.seteuid(uid)
        os.setegid(gid)
        os.setgroups(groups)
