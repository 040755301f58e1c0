"""Give a worker the accounts of the submit nodes' users, so that jobs in shared folders can run as their owners."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.settings import parsing
from entrypoint.settings.node import Admission
from entrypoint.system import files, owned, passwd, paths
from entrypoint.system.messages import warn
from entrypoint.system.passwd import Account

LONGEST_PAUSE = 30
FILE = paths.RUN / "owners.conf"  # config.d/45-shared-folders.conf reads it


def _offered(listing: str) -> Iterator[Account]:
    for entry in sorted(parsing.items(listing)):
        with suppress(ValueError):
            (user,) = parsing.users(entry)
            if user.ids:
                yield passwd.person(user.name, *user.ids)


def _objection(account: Account, rules: Admission, accepted: Iterable[Account]) -> str | None:
    if os.geteuid():
        return None if account.uid == os.geteuid() else f"this worker runs as uid {os.geteuid()}, not as root"
    if account.name in rules.own_names or {account.uid, account.gid} & set(rules.own_ids):
        return "one of this worker's own accounts has that name or id. Give it the submit node's SUBMIT_USER"
    if other := next((each for each in accepted if each.name == account.name or each.uid == account.uid), None):
        return f"this worker has {other.identity}. Give each user one uid in SUBMIT_USER, on all nodes"
    if secret := next((path for path in rules.open_secrets if passwd.can_read(account, Path(path))), None):
        return f"it could read {secret}. Make that root's, with mode 0600"
    return None


def admit(listing: str, rules: Admission) -> tuple[list[Account], list[str]]:
    """The accounts to have, and why any others are refused."""
    accepted, refusals = list(_offered(",".join(rules.given))), []
    for account in _offered(listing):
        if account not in accepted and (rules.names is None or account.name in rules.names):
            if objection := _objection(account, rules, accepted):
                refusals.append(f"cannot run jobs as {account.identity}: {objection}")
            else:
                accepted.append(account)
    return accepted, refusals


def _install(accounts: list[Account]) -> None:
    passwd.insist(accounts)
    for account in accounts:
        owned.make_home(account)
    files.replace_text(FILE, f"CONDORBOX_OWNERS = {','.join(account.identity for account in accounts)}\n")


def follow(rules: Admission, reconfigure: Callable[[], bool]) -> NoReturn:
    """Only submit credentials can advertise a queue, so only they can name an owner."""
    heard, pause, told = "", 0.5, True
    while True:
        listing = tools.run("condor_status", "-schedd", "-format", "%s,", "SharedOwners").output
        # No answer changes nothing, so jobs start at once when the head or the submit node is back.
        if listing and listing != heard:
            accounts, refusals = admit(listing, rules)
            for refusal in refusals:
                warn(refusal)
            _install(accounts)
            heard, told = listing, False
        told = told or reconfigure()
        pause = LONGEST_PAUSE if heard and told else min(LONGEST_PAUSE, pause * 1.2)
        time.sleep(pause if told else 0.5)
