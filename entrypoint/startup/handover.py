"""The last step: leave a record of this start, and become the supervisor."""

import os
import resource
import signal
from collections.abc import Mapping
from typing import NoReturn

from condorbox.rules.messages import say
from entrypoint.security import keys
from entrypoint.security.credentials import Credentials
from entrypoint.settings import declarations, environment
from entrypoint.settings.declarations import Settings
from entrypoint.settings.node import Admission, Node
from entrypoint.startup import gpus, web
from entrypoint.startup.accounts import Accounts
from entrypoint.startup.config.values import Effective
from entrypoint.supervisor import master
from entrypoint.system import limits, paths


def to_supervisor(
    settings: Settings,
    held: Credentials,
    effective: Effective,
    people: Accounts,
    departed: list[str],
    admission: Admission | None,
    container: Mapping[str, str],
) -> NoReturn:
    claims, is_worker = [keys.claims(token) for token in held.tokens], settings.serves("worker")
    Node(
        role=settings.role,
        head=effective.head,
        port=settings.port,
        listen_port=settings.listen_port,
        metrics_port=settings.metrics_port,
        broker=settings.ccb,
        is_invited=bool(settings.invitation),
        auth=settings.auth,
        domain=effective.domain,
        key_names=sorted({*held.keys, *(claim.key_name for claim in claims)}),
        issuers=sorted({*(claim.issuer for claim in claims), *([effective.domain] if held.keys else [])}),
        users=[user.name for user in people.users] if settings.serves("submit") else [],
        departed=departed,
        variables={name: container[name] for name in declarations.ALL if name in container and settings.users_file},
        limits_file=str(settings.limits_file) if settings.limits_file else None,
        submit_name=settings.submit_name,
        drain_seconds=settings.drain_seconds,
        history_seconds=settings.history_seconds,
        allocation_end=settings.allocation_end,
        gpus_given=gpus.given(container) if is_worker else None,
        execute=effective.execute,
        shared_dirs=list(map(str, settings.shared_dirs or ())),
        pods_service=settings.pods_service,
        admission=admission,
        web=web.prepare(settings),
    ).save()
    offer = f", offering {settings.cpus} CPUs and {settings.memory} MiB" if is_worker else ""
    say(f"starting {settings.role} in {effective.domain}{offer}")

    # A new process, so that the one that stays is small and has seen no secret.
    variables = environment.for_daemons(container) | (gpus.find_driver(container) if is_worker else {})
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits.descriptors(),) * 2)
    os.chdir("/")
    tini, python = f"{paths.LIBEXEC}/tini", f"{paths.LIBEXEC}/python3"
    reaper = [] if os.getpid() == 1 else ["-s"]  # PID 1 has no need of it, and QEMU does not offer it
    supervisor = [python, "-I", "-B", "-X", "utf8", "-m", "entrypoint.commands.supervise"]
    signal.pthread_sigmask(signal.SIG_BLOCK, master.SIGNALS)  # until the supervisor is ready for them
    os.execve(tini, [tini, *reaper, "-e", str(128 + signal.SIGTERM), "--", *supervisor], variables)
