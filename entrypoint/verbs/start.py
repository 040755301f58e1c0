"""Start a node: one straight line, from the settings to condor_master."""

import os
import signal
import sys
from functools import partial
from typing import NoReturn

from entrypoint.startup import accounts, checks, config, folders, handover, hooks, keyring, user_setup
from entrypoint.system import processes


def start(role: str, head: str | None = None) -> NoReturn:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # as PID 1 we would ignore it
    os.umask(0o022)
    container = processes.original_environment()

    settings, held = checks.read(role, head, container)  # nothing is changed yet
    folders.claim()
    people = accounts.create(settings)
    folders.create(settings, people)
    keyring.install(held)
    config.write(settings, people.daemon)
    container = hooks.run(container)

    # A hook may have added config, accounts and variables, so what depends on those comes after it.
    user_setup.provide(settings, people, container)
    effective = config.complete(settings, container)
    jobs = accounts.create_for_jobs(settings, people.daemon, effective.cpus)
    keyring.guard(settings, held, jobs)
    handover.to_supervisor(settings, held, effective, people, container)


head, submit, worker, mini = (partial(start, role) for role in ("head", "submit", "worker", "mini"))
