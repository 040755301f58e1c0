"""Stop at once, with the cause, in a container where HTCondor would only look alive."""

import os
import socket
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.security import credentials
from entrypoint.settings import loading, workaround_backslashes
from entrypoint.settings.declarations import Settings
from entrypoint.startup import accounts, shared_homes, shares, web
from entrypoint.system import limits, paths

ROOT_CAPABILITIES = {"CHOWN": 0, "DAC_OVERRIDE": 1, "FOWNER": 3, "KILL": 5, "SETGID": 6, "SETUID": 7}
FEWEST_DESCRIPTORS = 128


def read(role: str, head: str | None, container: Mapping[str, str]) -> tuple[Settings, credentials.Credentials]:
    """Read and check all that the node is given. What the settings leave open, the container and secrets decide."""
    settings = loading.load(role, head, container)
    workaround_backslashes.refuse(settings)
    cpus, memory = within_the_allocation(settings, *limits.detect())
    held = credentials.load(settings)
    _container(settings, settings.memory or memory)
    offer = replace(settings, cpus=settings.cpus or cpus, memory=settings.memory or memory)
    return replace(offer, domain=held.domain, port=_own_port(settings), shared_dirs=shares.checked(settings)), held


def within_the_allocation(settings: Settings, cpus: int, memory: int) -> tuple[int, int]:
    """Slurm need not enforce its limits with a cgroup, nor Apptainer show that."""
    per_cpu = (settings.allocated_memory_per_cpu or 0) * (settings.allocated_cpus or cpus)
    if allocated := settings.allocated_memory or per_cpu:
        memory = min(memory, limits.for_jobs(allocated * limits.MIB))
    return min(cpus, settings.allocated_cpus or cpus), memory


def _container(settings: Settings, memory: int) -> None:
    if os.geteuid() == 0:
        _root_can_switch_accounts()
    elif len(settings.users) > 1 and "SUBMIT_USER" in settings.given and settings.serves("submit"):
        raise Problem("SUBMIT_USER names several accounts, which takes root. Name one, or start as root")
    elif settings.users_file:
        raise Problem("SUBMIT_USER_FILE changes accounts, which takes root. Use SUBMIT_USER, or start as root")
    if limits.descriptors() < FEWEST_DESCRIPTORS:
        raise Problem(f"the limit on open files is {limits.descriptors()}. Raise it: --ulimit nofile=4096")
    if settings.serves("worker") and memory < 32:
        raise Problem("the container's memory limit leaves nothing for jobs. Raise it to 192 MiB or more")
    _state_folder(settings)
    shared_homes.check(settings)
    web.checked(settings)


def _root_can_switch_accounts() -> None:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    if lacking := [name for name, bit in ROOT_CAPABILITIES.items() if not int(status["CapEff"], 16) >> bit & 1]:
        raise Problem(
            f"root here lacks the capabilities {', '.join(lacking)}, which it needs to keep accounts apart. "
            "Add them, or start as a non-root uid, which needs none"
        )
    ranges = [list(map(int, line.split())) for line in Path("/proc/self/uid_map").read_text().splitlines()]
    if not any(first <= accounts.FIRST_JOB_UID < first + count for first, _, count in ranges):
        raise Problem("this user namespace has too few uids for our accounts. Map 65536, or start as non-root")


def _state_folder(settings: Settings) -> None:
    nearest = next(path for path in (paths.STATE, *paths.STATE.parents) if os.path.exists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise Problem(f"uid {os.geteuid()} cannot write to {paths.STATE}. Mount a volume there that it can write")
    scratch = paths.EXECUTE if os.path.exists(paths.EXECUTE) else nearest
    if settings.serves("worker") and os.statvfs(scratch).f_flag & os.ST_NOEXEC:
        raise Problem(f"{scratch} is mounted noexec, so no job could start. Mount it with the exec option")


def _own_port(settings: Settings) -> int:
    """The node's port, after a check that it and the node's other ports are free."""
    found = []
    web_ports = (settings.web_port, settings.web_port + 1) if settings.web_port else ()
    with ExitStack() as listening:
        for port in (settings.port, *filter(None, (settings.metrics_port, settings.listen_port)), *web_ports):
            try:
                found.append(listening.enter_context(socket.create_server(("", port))).getsockname()[1])
            except OSError as error:
                fix = "Give each node its own network" + ", or set CONDOR_PORT=0" * (settings.role == "worker")
                raise Problem(f"cannot listen on port {port}: {error.strerror}. {fix}") from None
    return int(found[0])
