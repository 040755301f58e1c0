"""Choose the accounts of daemons, users and jobs."""

import grp
import os
import pwd
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from condorbox.rules import parsing
from condorbox.rules.messages import Problem
from entrypoint.settings.declarations import Settings
from entrypoint.system import files, passwd, paths, squash
from entrypoint.system.passwd import Account

# High, so that a file mounted from the host is none of theirs; under 65534, to fit a user namespace.
DAEMON_UID, FIRST_USER_UID, FIRST_JOB_UID = 40000, 40001, 50001
# For an account that runs jobs. sshd starts a shell in a job through it.
JOBS_SHELL = str(paths.LIBEXEC / "sh")


@dataclass(frozen=True)
class Accounts:
    daemon: Account
    users: tuple[Account, ...]  # on a worker, only those who were given with their uid


def people() -> list[Account]:
    """Every account with a home of its own: ours, the base's, and those that a hook made."""
    with_home = (account for account in passwd.known().values() if account.uid and os.path.isdir(account.home))
    return [account for account in with_home if account.home.stat().st_uid == account.uid]


def departed(settings: Settings) -> list[str]:
    """The users who have a home from an earlier start, and no account now."""
    names = {home.name for home in paths.HOMES.glob("*")} - set(passwd.known()) if settings.serves("submit") else set()
    return sorted(filter(parsing.ACCOUNT.fullmatch, names))


def _free_ids(first: int, settings: Settings) -> Iterator[int]:
    # A home outlives its user's place in SUBMIT_USER, and must not pass to someone else.
    taken = {home.lstat().st_uid for home in paths.HOMES.glob("*")}
    taken |= {account.uid for account in passwd.known().values()} | {group.gr_gid for group in grp.getgrall()}
    taken |= {number for user in settings.users for number in user.numbers}
    return (uid for uid in range(first, parsing.TRACKING_GIDS.start) if uid not in taken)


def create(settings: Settings) -> Accounts:
    squash.refresh(*paths.HOMES.glob("*"))
    plan = _plan_for_root(settings) if os.geteuid() == 0 else _plan_for_one_uid(settings)
    passwd.add([plan.daemon, *plan.users])
    numbered = {user.name for user in settings.users if user.ids}
    passwd.insist([user for user in plan.users if user.name in numbered])
    passwd.set_other_groups(plan.users)
    return plan


def _plan_for_root(settings: Settings) -> Accounts:
    existing, free = passwd.known(), _free_ids(FIRST_USER_UID, settings)
    uid = next(_free_ids(DAEMON_UID, settings)) if DAEMON_UID in {a.uid for a in existing.values()} else DAEMON_UID
    daemon = existing.get(settings.daemon_user, Account(settings.daemon_user, uid, uid))

    def account(user: parsing.User) -> Account:
        home = paths.HOMES / user.name
        owner = home.stat() if home.exists() else None
        if user.ids and owner and owner.st_uid not in (0, user.ids[0]) and home in files.mounts():
            raise Problem(f"SUBMIT_USER has {user}, but {home} is a mount of uid {owner.st_uid}. Give that uid")
        if user.ids:
            return passwd.person(user.name, *user.numbers)
        # A home from an earlier start, or mounted from the host, decides the uid.
        ids = (owner.st_uid, owner.st_gid) if owner and owner.st_uid else (next(n for n in free if n != uid),) * 2
        return existing.get(user.name, passwd.person(user.name, ids[0], ids[-1]))

    users = tuple(account(user) for user in settings.users if _is_made(user, settings))
    uids = [0, daemon.uid, *(user.uid for user in users)]
    if len(set(uids)) < len(uids):
        listed = ", ".join(f"{each.name} ({each.uid})" for each in (daemon, *users))
        raise Problem(
            f"SUBMIT_USER and HTCONDOR_USER need a uid each, and not root's, but have: {listed}. Choose another"
        )
    if clash := next((user for user in settings.users if daemon.gid in user.numbers[1:]), None):
        raise Problem(f"SUBMIT_USER has {clash}, whose gid is that of the daemons. Choose another")
    return Accounts(daemon, users)


def _is_made(user: parsing.User, settings: Settings) -> bool:
    """Only a submit node may choose a uid. A worker learns it: see users/owners.py."""
    return settings.serves("submit") or (settings.role == "worker" and bool(settings.shares_files and user.ids))


def _plan_for_one_uid(settings: Settings) -> Accounts:
    """Without root there is one uid for everything."""
    uid, gid = os.geteuid(), os.getegid()
    if not settings.serves("submit"):
        mine = [u for u in settings.users if _is_made(u, settings) and u.ids and u.ids[0] == uid]
        daemon = Account(settings.daemon_user, uid, gid, Path("/"), JOBS_SHELL)
        return Accounts(daemon, tuple(passwd.person(u.name, uid, gid) for u in mine))
    user = settings.users[0]
    if user.ids and user.ids[0] != uid:
        raise Problem(f"SUBMIT_USER has {user}, but this node runs as uid {uid}. Start it as that uid, or as root")
    me = passwd.person(user.name, uid, gid)
    if "SUBMIT_USER" not in settings.given:
        # The base's name for this uid is the one that its user expects.
        with suppress(KeyError, ValueError):
            theirs = passwd.of(pwd.getpwuid(uid))
            (user,) = parsing.users(theirs.name)
            me = replace(me, name=user.name, home=theirs.home if os.access(theirs.home, os.W_OK) else me.home)
    return Accounts(me, (me,))


def create_for_jobs(settings: Settings, made: Accounts, cpus: int) -> list[Account]:
    """One account for each slot there can be: slot1_1... if partitionable, slot1... if static."""
    if os.geteuid() or not settings.serves("worker"):
        return []
    # A few more than the CPUs, as a finished slot may keep its number for a moment.
    numbers = range(cpus + 4)
    slots = [f"{kind}{n + 1}" for n in numbers for kind in ("slot1_", "slot")]
    homes = {settings.slot_user: "slot1"} if settings.slot_user else {slot: slot for slot in slots}
    existing = passwd.known()
    jobs = [
        replace(existing.get(name, Account(name, uid, uid, paths.SLOT_HOMES / homes[name])), shell=JOBS_SHELL)
        for name, uid in zip(homes, _free_ids(FIRST_JOB_UID, settings), strict=False)
    ]
    # All that a job's account leaves running is killed, so it must be no owner's.
    taken = {0, made.daemon.uid, *(user.uid for user in made.users if settings.runs_jobs_as_owners)}
    if any(job.uid in taken for job in jobs):
        raise Problem(f"SLOT_USER={settings.slot_user} has the uid of root, the daemons or a user. Choose another")
    passwd.add(jobs)
    if settings.runs_jobs_as_owners:
        passwd.add_groups({f"condorjob{n + 1}": parsing.TRACKING_GIDS[n] for n in numbers})
    return jobs
