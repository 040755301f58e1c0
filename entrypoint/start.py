"""Start a node: one straight line, from the settings to condor_master."""

import os
import resource
import signal
import sys
from collections.abc import Mapping
from typing import NoReturn

from entrypoint import (
    accounts,
    checks,
    comforts,
    config,
    credentials,
    environment,
    folders,
    gpus,
    hooks,
    keyring,
    keys,
    limits,
    paths,
)
from entrypoint import settings as settings_module
from entrypoint.messages import say
from entrypoint.node import Node
from entrypoint.settings import Settings


def start(role: str, head: str | None) -> NoReturn:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # as PID 1 we would ignore it
    os.umask(0o022)
    container: Mapping[str, str] = environment.original()

    # Read and check. Nothing is changed yet.
    settings = settings_module.load(role, head, container)
    own_cpus, own_memory = limits.detect()
    cpus, memory = settings.cpus or own_cpus, settings.memory or own_memory
    held = credentials.load(settings)
    checks.container(settings, memory)

    folders.claim()
    people = accounts.create(settings)
    folders.create(settings, people)
    keyring.install(held)
    config.add(config.values(settings, held.domain, people.daemon, cpus, memory))
    if settings.ccb and role == "head":
        config.advertise_the_door()
    container = hooks.run(settings.hooks, container)

    # A hook may have added config, accounts and variables, so what depends on those comes after it.
    config.copy_root_config()
    comforts.provide(settings, people, container)
    effective = config.verify(settings, container)
    jobs = accounts.create_for_jobs(settings, people.daemon, effective.cpus)
    if os.geteuid() == 0:
        users = accounts.people() if settings.serves("submit") else []
        keyring.hand_to_users(held, users)
        keyring.shield(settings.secrets, [*users, *jobs])

    _describe(settings, held, effective, people, container).save()
    offer = f", offering {cpus} CPUs and {memory} MiB" if settings.serves("worker") else ""
    say(f"starting {role} in {effective.domain}{offer}")
    _become_supervisor(settings, container)


def _describe(
    settings: Settings,
    held: credentials.Credentials,
    effective: config.Effective,
    people: accounts.Accounts,
    container: Mapping[str, str],
) -> Node:
    claims = [keys.claims(token) for token in held.tokens]
    return Node(
        role=settings.role,
        head=effective.head,
        broker=settings.ccb,
        auth=settings.auth,
        domain=effective.domain,
        key_names=sorted({*held.keys, *(claim.key_name for claim in claims)}),
        issuers=sorted({*(claim.issuer for claim in claims), *([effective.domain] if held.keys else [])}),
        users=[user.name for user in people.users],
        submit_name=settings.submit_name,
        drain_seconds=settings.drain_seconds,
        gpus_given=gpus.given(container) if settings.serves("worker") else None,
    )


def _become_supervisor(settings: Settings, container: Mapping[str, str]) -> NoReturn:
    """A new process, so that the one that stays is small and has seen no secret."""
    variables = environment.for_daemons(container) | (gpus.find_driver(container) if settings.serves("worker") else {})
    resource.setrlimit(resource.RLIMIT_NOFILE, (checks.descriptor_limit(),) * 2)
    os.chdir("/")
    tini, python = f"{paths.LIBEXEC}/tini", f"{paths.LIBEXEC}/python3"
    os.execve(tini, [tini, "-s", "--", python, "-I", "-B", "-X", "utf8", "-m", "entrypoint.supervisor"], variables)
