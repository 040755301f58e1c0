"""`condorbox up`: from the options named, and those remembered, to a running pool."""

import errno
import os
import socket
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from condorbox import build, caller, memory, options
from condorbox.console import Error, note
from condorbox.engine import Machine
from condorbox.options import Options
from condorbox.plan import POOL_IMAGES
from condorbox.pool import Pool
from condorbox.rollout import Rollout


def choose(before: Options | None, named: Mapping[str, Any], *, reset: bool) -> Options:
    """What is named, over what is remembered."""
    chosen = replace(Options() if reset or not before else before, **named)
    for share in chosen.share:
        if not os.path.isdir(share.source):
            raise Error(f"the pool shares {share.source}, which is gone. Bring it back, or use --share or --reset")
        if [each.target for each in chosen.share].count(share.target) > 1:
            raise Error(f"--share names {share.target} twice. Give each folder a path of its own: DIR:TARGET")
    if chosen.share and not chosen.user and (me := caller.account(chosen.share)):
        # A pool that had no user named has user1's home and jobs.
        keeps_user1 = before and "user1" in before.user_names() and not reset and not me.startswith("user1:")
        chosen = replace(chosen, user=(me, "user1") if keeps_user1 else (me,))
    if chosen.share:
        chosen = replace(chosen, user=tuple(map(caller.with_ids, chosen.user)))
    if chosen.gpus and chosen.workers != 1:
        raise Error("with --gpus, several workers would hand out the same GPUs. Add --workers 1, or --no-gpus")
    return chosen


def _check_against_this_machine(before: Options, chosen: Options, machine: Machine) -> None:
    if (chosen.cpus or 0) > machine.cpus:
        raise Error(f"--cpus {chosen.cpus} is more than this machine's {machine.cpus}. Ask for fewer")
    if (chosen.memory or 0) > machine.memory:
        raise Error(f"--memory is {chosen.memory} MiB, but this machine has {machine.memory}. Ask for less")
    if chosen.metrics and chosen.metrics.rpartition(":")[2] != (before.metrics or "").rpartition(":")[2]:
        host, port = options.address_of(chosen.metrics)
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise Error(f"--metrics {chosen.metrics} is in use. Choose another port") from None


def _check_users_who_go(pool: Pool, before: Options, chosen: Options) -> None:
    going = set(before.user_names()) - set(chosen.user_names())
    if going and (busy := sorted(going.intersection(pool.ask("condor_q", "-allusers", "-af", "Owner") or ()))):
        raise Error(
            f"{busy[0]} would lose their account, and has jobs in the queue. Let them end, remove them, or keep "
            "the account with --user"
        )


def run(pool: Pool, named: Mapping[str, Any], *, reset: bool, debian_from: str) -> Options:
    with memory.alone(pool.name):
        before = memory.recall(pool.engine, pool.name)
        chosen = choose(before, named, reset=reset)
        _check_against_this_machine(before or Options(), chosen, pool.engine.machine)
        if chosen.share and pool.engine.is_rootless and not pool.engine.is_podman:
            raise Error("rootless Docker shows your files as root's, so --share cannot work. Use rootless Podman")
        if before:
            _check_users_who_go(pool, before, chosen)
            for change in options.changes(before, chosen):
                note(f"Changing {change}")
        request = build.Request(chosen.base, POOL_IMAGES, runtime=chosen.runtime, debian_from=debian_from)
        Rollout(pool).become(build.build(pool.engine, request), chosen)
    return chosen
