"""Start a node: one straight line, from the settings to condor_master."""

import os
import sys
from functools import partial
from typing import NoReturn

from condorbox.rules import parsing
from condorbox.rules.messages import Problem
from entrypoint.settings import environment
from entrypoint.startup import (
    accounts,
    checks,
    dask,
    folders,
    handover,
    homes,
    keyring,
    separation,
    shared_homes,
    shares,
    user_setup,
)
from entrypoint.startup.config import hooks, values
from entrypoint.system import processes

ROLES = ("head", "submit", "worker", "mini", "minicondor")


def start(role: str, head: str | None = None, *, rehearsal: bool = False) -> NoReturn:
    os.umask(0o022)
    container = processes.original_environment()

    settings, held = checks.read(role, head, container)  # nothing is changed yet
    container = environment.without_proxy_passwords(container, settings.public_variables)
    homes_id = shared_homes.open_them(settings, folders.claim())
    if not rehearsal:
        separation.before_hooks(settings)
    people = accounts.create(settings)
    folders.create(settings, people)
    shares.open_the_way(settings)
    keyring.install(held)
    values.write(settings, people, homes_id)
    container = hooks.run(container)

    # A hook may have added config, accounts and variables, so what depends on those comes after it.
    homes.move_to_the_volume(settings, people)
    user_setup.provide(settings, people, container)
    departed = accounts.departed(settings)
    values.name_users(people, departed)
    effective = values.complete(settings, container)
    jobs = accounts.create_for_jobs(settings, people, effective.cpus)
    secrets = keyring.guard(settings, held, [*people.users, *jobs])
    if rehearsal:
        _end_rehearsal(effective.head if settings.invitation else None)
    separation.after_hooks(settings, [*people.users, *jobs])
    dask.give_keys(settings)
    admission = shares.admission(settings, people, jobs, secrets)
    handover.to_supervisor(settings, held, effective, people, departed, admission, container)


def _end_rehearsal(inviter: parsing.Address | None) -> NoReturn:
    from entrypoint.doctor import joining

    if refusal := inviter and joining.as_invited(inviter):
        raise Problem(refusal)
    sys.exit(0)


def rehearse(role: str) -> NoReturn:
    start(parsing.named("ROLE", role, parsing.choice(*ROLES)), rehearsal=True)


head, submit, worker, mini, minicondor = (partial(start, role) for role in ROLES)
