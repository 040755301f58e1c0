"""Bring a running submit node's accounts into line with SUBMIT_USER_FILE. The supervisor runs this."""

import os
from contextlib import suppress
from dataclasses import replace

from condorbox.rules.messages import Problem, say
from entrypoint.condor import tools
from entrypoint.security import credentials
from entrypoint.settings import loading, node
from entrypoint.startup import accounts, dask, folders, homes, keyring, shares, web
from entrypoint.startup.config import values
from entrypoint.system import base_files, paths


def run() -> None:
    """The account of a user who leaves stays until the next start, so that their jobs can be stopped in good order."""
    if not (this := node.load()).variables or os.geteuid():
        raise Problem("only root can do this, on a submit node that has SUBMIT_USER_FILE")
    os.umask(0o022)
    settings = loading.load(this.role, str(this.head), this.variables)
    settings = replace(settings, shared_dirs=shares.checked(settings))
    web.checked(settings)
    people = accounts.create(settings)
    folders.create(settings, people)
    homes.move_to_the_volume(settings, people)
    keyring.guard(settings, credentials.load(settings), people.users)
    base_files.close_to(people.users)
    dask.give_keys(settings)
    users = [user.name for user in people.users]
    departed = sorted({*this.users, *this.departed} - set(users))
    values.name_users(people, departed)
    with suppress(OSError):  # on NFS it may not be ours
        os.utime(paths.HOMES)  # workers that share the homes then ask at once, and not within 30 s
    replace(this, users=users, departed=departed).save()
    # A running job's shadow keeps the config that it started with.
    for name in set(departed) - set(this.departed):
        reason = tools.run("condor_config_val", "CONDORBOX_DEPARTED_REASON").output
        tools.run("condor_hold", "-reason", f"{name} {reason}", "-constraint", f'Owner =?= "{name}"')
    if users != this.users:
        say(f"the users are now: {', '.join(users)}")
