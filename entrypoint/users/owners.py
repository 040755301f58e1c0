"""Give a worker the accounts of the submit nodes' users, so that jobs can run as their owners."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from condorbox.rules import layout, parsing
from condorbox.rules.messages import warn
from entrypoint.condor import tools
from entrypoint.settings.node import Admission
from entrypoint.system import base_files, files, owned, passwd, paths
from entrypoint.system.passwd import Account

SHORTEST_PAUSE, LONGEST_PAUSE = 0.5, 30
FILE = paths.RUN / "owners.conf"  # config.d/43-owners.conf reads it


def _offered(listing: str) -> Iterator[Account]:
    """A user who has other groups is listed twice: without them, and with them."""
    found = {}
    for entry in sorted(parsing.items(listing)):
        with suppress(ValueError):
            if (user := parsing.user(entry)).ids:
                found[user.name, user.ids] = passwd.person(user.name, *user.numbers)
    return iter(found.values())


def _objection(account: Account, rules: Admission, accepted: Iterable[Account]) -> str | None:
    if os.geteuid():
        return None if account.uid == os.geteuid() else f"this worker runs as uid {os.geteuid()}, not as root"
    if account.name in rules.own_names or {account.uid, account.gid, *account.groups} & set(rules.own_ids):
        return "one of this worker's own accounts has that name or id. Give it the submit node's SUBMIT_USER"
    if other := next((each for each in accepted if each.name == account.name or each.uid == account.uid), None):
        return f"this worker has {other.identity}. Give each user one uid in SUBMIT_USER, on all nodes"
    if secret := next((path for path in rules.open_secrets if passwd.can_read(account, Path(path))), None):
        return f"it could read {secret}. Make that root's, with mode 0600"
    return None


def admit(listing: str, rules: Admission) -> tuple[list[Account], list[str]]:
    """The accounts that this worker should have, and the reason for each one that it refuses."""
    accepted, refusals = list(_offered(",".join(rules.given))), []
    for account in _offered(listing):
        if account not in accepted and (rules.names is None or account.name in rules.names):
            if objection := _objection(account, rules, accepted):
                refusals.append(f"cannot run jobs as {account.identity}: {objection}")
            else:
                accepted.append(account)
    return accepted, refusals


def _install(accounts: list[Account], listing: str, rules: Admission) -> None:
    passwd.insist(accounts)
    passwd.set_other_groups(accounts)
    if os.geteuid() == 0:
        base_files.close_to(accounts)
    for account in () if rules.has_homes else accounts:
        owned.make_read_only_home(account)
    macros = {
        "OWNERS": (account.identity for account in accounts),
        "USERS": (account.name for account in accounts),
        "HEARD": (account.name for account in _offered(listing)),
    }
    files.replace_text(FILE, "".join(f"CONDORBOX_{name} = {','.join(words)}\n" for name, words in macros.items()))
    files.replace_text(Path(layout.USERS_HEARD), listing)


def _homes_change_within(seconds: float) -> bool:
    """A submit node touches their folder just before it advertises a change of users."""
    before, deadline = paths.HOMES.stat().st_mtime_ns, time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(1, left))
        if paths.HOMES.stat().st_mtime_ns != before:
            return True
    return False


def follow(rules: Admission, reconfigure: Callable[[], bool]) -> NoReturn:
    """Only submit credentials can advertise a queue, so only they can name an owner."""
    heard, pause, told, is_expecting = "", SHORTEST_PAUSE, True, True
    while True:
        listing = tools.run(*layout.USERS_QUERY).output
        # With no answer the accounts stay, so jobs start at once when the head or the submit node is back.
        if listing and listing != heard:
            accounts, refusals = admit(listing, rules)
            for refusal in refusals:
                warn(refusal)
            _install(accounts, listing, rules)
            heard, told, is_expecting = listing, False, False
        told = told or reconfigure()
        pause = min(LONGEST_PAUSE, pause * 1.2) if is_expecting else LONGEST_PAUSE
        if _homes_change_within(pause if told else SHORTEST_PAUSE):
            pause, is_expecting = SHORTEST_PAUSE, True
