"""`condorbox up` and `join`: from the options named, and those remembered, to a running pool."""

import errno
import os
import secrets
import socket
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from condorbox.console import note
from condorbox.engine import Machine
from condorbox.images import build
from condorbox.pool import caller, lock, options, plan, saved_options
from condorbox.pool.invitation import Invitation
from condorbox.pool.options import Joined, Options
from condorbox.pool.plan import IMAGE_OF, POOL_IMAGES
from condorbox.pool.pool import Pool
from condorbox.pool.rollout import Rollout
from condorbox.rules import parsing
from condorbox.rules.messages import Problem


def choose(before: Options | None, named: Mapping[str, Any], *, reset: bool) -> Options:
    """The saved options, with the named ones in their place."""
    chosen = replace(Options() if reset or not before else before, **named)
    has_listened = bool(chosen.listen or (before and before.has_listened))
    chosen = replace(chosen, share=tuple(share.as_it_is_now() for share in chosen.share), has_listened=has_listened)
    for share in chosen.share:
        if not os.path.isdir(share.source):
            raise Problem(f"the pool shares {share.source}, which is gone. Bring it back, or use --share or --reset")
        if [each.target for each in chosen.share].count(share.target) > 1:
            raise Problem(f"--share names {share.target} twice. Give each folder a path of its own: DIR:TARGET")
    if chosen.share and not chosen.user and not chosen.joined and (me := caller.account(chosen.share)):
        # A pool that had no user named has user1's home and jobs.
        keeps_user1 = before and "user1" in before.user_names() and not reset and not me.startswith("user1:")
        chosen = replace(chosen, user=(me, "user1") if keeps_user1 else (me,))
    if chosen.share:
        chosen = replace(chosen, user=tuple(map(caller.with_ids, chosen.user)))
    if chosen.gpus and chosen.workers != 1:
        raise Problem("with --gpus, several workers would hand out the same GPUs. Add --workers 1, or --no-gpus")
    return chosen


def _check_against_this_machine(before: Options, chosen: Options, machine: Machine) -> None:
    if (chosen.cpus or 0) > machine.cpus:
        raise Problem(f"--cpus {chosen.cpus} is more than this machine's {machine.cpus}. Ask for fewer")
    if (chosen.memory or 0) > machine.memory:
        raise Problem(f"--memory is {chosen.memory} MiB, but this machine has {machine.memory}. Ask for less")
    ours = {parsing.address(each).port for each in (before.metrics, before.listen) if each}
    flags = {"--metrics": chosen.metrics, "--listen": chosen.listen}
    asked = {flag: parsing.address(each) for flag, each in flags.items() if each}
    if len({each.port for each in asked.values()}) < len(asked):
        raise Problem("--metrics and --listen name one port. Give each its own")
    for flag, address in asked.items():
        host, port = address.host, address.port
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE and port not in ours:
                raise Problem(f"{flag} {address} is in use. Choose another port") from None
            if error.errno == errno.EADDRNOTAVAIL and flag == "--listen" and machine.is_this_one:
                raise Problem(f"--listen {host} is not an address of this machine. Try 0.0.0.0:{port}") from None


def _check_users_who_go(pool: Pool, before: Options, chosen: Options) -> None:
    going = set(before.user_names()) - set(chosen.user_names())
    if going and (busy := sorted(going.intersection(pool.ask("condor_q", "-allusers", "-af", "Owner") or ()))):
        raise Problem(
            f"{busy[0]} would lose their account, and has jobs in the queue. Let them end, remove them, or keep "
            "the account with --user"
        )


def _images(pool: Pool, before: Options | None, chosen: Options, debian_from: str) -> dict[str, str]:
    """Check all that needs no image, and then build the images."""
    _check_against_this_machine(before or Options(), chosen, pool.engine.machine)
    if chosen.share and pool.engine.is_rootless and not pool.engine.is_podman:
        raise Problem("rootless Docker shows your files as root's, so --share cannot work. Use rootless Podman")
    if before:
        _check_users_who_go(pool, before, chosen)
        for change in options.changes(before, chosen):
            note(f"Changing {change}")
    roles = (IMAGE_OF["worker"],) if chosen.joined else POOL_IMAGES
    images = build.build(
        pool.engine, build.Request(chosen.base, roles, runtime=chosen.runtime, debian_from=debian_from)
    )
    if chosen.runtime:  # a node that does not know of shared homes would take them for its own, and clear them
        build.require_policy(pool.engine, chosen.runtime, "44-homes.conf")
    return images


def run(pool: Pool, named: Mapping[str, Any], *, reset: bool, debian_from: str, new_secret: bool = False) -> Options:
    with lock.held(pool.name):
        before = saved_options.load_whole(pool.engine, pool.name)
        if before and before.joined:
            raise Problem(f"{pool.name} names workers that joined {before.joined.address}. Use join, or another --name")
        chosen = choose(before, named, reset=reset)
        plans = plan.containers(pool.name, _images(pool, before, chosen, debian_from), chosen)
        Rollout(pool).become(plans, before or Options(), chosen, new_secret=new_secret)
    return chosen


def join(pool: Pool, invitation: Invitation, named: Mapping[str, Any], *, debian_from: str) -> Options:
    with lock.held(pool.name):
        before = saved_options.load_whole(pool.engine, pool.name)
        if before and not before.joined:
            raise Problem(f"{pool.name} names a pool of this machine's own. Give these workers another: --name guests")
        earlier = before.joined if before else None
        machine = earlier.machine if earlier else f"{pool.engine.machine.name}-{secrets.token_hex(2)}"
        joined = Joined(invitation.address, invitation.base, machine)
        own_base = before.base if before and earlier and before.base != earlier.base else None
        defaults = {"base": own_base or invitation.base, "joined": joined}
        chosen = choose(before or Options(), defaults | dict(named), reset=False)
        plans = plan.guests(_images(pool, before, chosen, debian_from), chosen, joined, invitation.token)
        Rollout(pool).become(plans, before or Options(), chosen)
    return chosen
