"""`up`, `join` and the commands that change one thing: from the options named and remembered to a running pool."""

import errno
import os
import secrets
import shlex
import socket
import stat
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

from condorbox.console import note
from condorbox.engine import Machine
from condorbox.images import build
from condorbox.images.lock import keep_images
from condorbox.images.recipes import BASE_NAME_LABEL
from condorbox.pool import caller, harm, lock, options, plan, saved_options
from condorbox.pool.invitation import Invitation
from condorbox.pool.options import Joined, Options
from condorbox.pool.plan import IMAGE_OF, POOL_IMAGES, ROLE_LABEL, SEAT_LABEL
from condorbox.pool.pool import Pool, is_draining, name_flag
from condorbox.pool.rollout import Manner, Rollout
from condorbox.rules import parsing
from condorbox.rules.messages import Problem


def _is_gone(folder: str) -> bool:
    """Another user's may be closed to the caller."""
    try:
        return not stat.S_ISDIR(os.stat(folder).st_mode)
    except OSError as error:
        return not isinstance(error, PermissionError)


def choose(before: Options | None, named: Mapping[str, Any], *, reset: bool) -> Options:
    """The saved options, with the named ones in their place."""
    chosen = replace(Options() if reset or not before else before, **named)
    has_listened = bool(chosen.listen or chosen.web or (before and before.has_listened))
    chosen = replace(chosen, share=tuple(share.as_it_is_now() for share in chosen.share), has_listened=has_listened)
    for share in chosen.share:
        if [each.target for each in chosen.share].count(share.target) > 1:
            raise Problem(f"--share names {share.target} twice. Give each folder a path of its own: DIR:TARGET")
    present = [share for share in chosen.share if not _is_gone(share.source)]
    if present and not chosen.user and not chosen.joined and (me := caller.account(present)):
        # A pool that had no user named has user1's home and jobs.
        keeps_user1 = before and "user1" in before.user_names() and not reset and not me.startswith("user1:")
        chosen = replace(chosen, user=(me, "user1") if keeps_user1 else (me,))
    if chosen.share:
        chosen = replace(chosen, user=tuple(map(caller.with_ids, chosen.user)))
    if chosen.gpus and chosen.workers != 1:
        raise Problem("with --gpus, several workers would hand out the same GPUs. Add --workers 1, or --no-gpus")
    if named.get("web_certificate") and not chosen.web:
        raise Problem("--web-certificate is for the web interface, which is off. Add --web 0.0.0.0:8443")
    parsing.named("--user", ",".join(chosen.user) or "user1", parsing.users)
    return replace(chosen, limit={name: chosen.limit[name] for name in chosen.user_names() if name in chosen.limit})


def _check_folders(pool: Pool, before: Options, chosen: Options) -> None:
    """No node starts while a folder is missing, so the fix has to drop all that are."""
    if missing := next((share.source for share in chosen.share if _is_gone(share.source)), None):
        gone = [share.given or share.source for share in before.share if _is_gone(share.as_it_is_now().source)]
        fix = f"condorbox share remove{name_flag(pool.name)} {shlex.join(gone)}"
        raise Problem(f"the pool shares {missing}, which is gone. Bring it back, or run: {fix}")


def _ports(chosen: Options) -> dict[str, parsing.Address]:
    """Those of this machine that the pool takes, each under its name in a message."""
    found = chosen.endpoints()
    if pages := found.get("--web"):
        found["--web's second port (for notebooks)"] = replace(pages, port=pages.port + 1)
    return found


def _check_against_this_machine(before: Options, chosen: Options, machine: Machine) -> None:
    if chosen.share and not machine.is_this_one:
        raise Problem(
            "--share names a folder of this machine, but an engine that is reached over TCP would mount its own. "
            "Run condorbox on the engine's machine, with DOCKER_HOST unset"
        )
    if (chosen.cpus or 0) > machine.cpus:
        raise Problem(f"--cpus {chosen.cpus} is more than this machine's {machine.cpus}. Ask for fewer")
    if (chosen.memory or 0) > machine.memory:
        raise Problem(f"--memory is {chosen.memory} MiB, but this machine has {machine.memory}. Ask for less")
    ours, asked = {each.port for each in _ports(before).values()}, _ports(chosen)
    for one, other in combinations(asked, 2):
        if asked[one].port == asked[other].port:
            raise Problem(f"{one} and {other} name the same port. Give each its own")
    for flag, address in asked.items():
        host, port = address.host, address.port
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE and port not in ours:
                raise Problem(f"{flag} {address} is in use. Choose another port") from None
            if error.errno == errno.EADDRNOTAVAIL and flag != "--metrics" and machine.is_this_one:
                raise Problem(f"{flag} {host} is not an address of this machine. Try 0.0.0.0:{port}") from None


def _images_in_use(pool: Pool, chosen: Options) -> dict[str, str]:
    """By id, since their names may lead to newer ones by now."""
    seats, found = plan.worker_seats(chosen), {}
    for node in (node for node in pool.engine.containers(pool.label) if not is_draining(node)):
        image, role, base = pool.engine.image(node.image), node.labels[ROLE_LABEL], seats.get(pool.seat(node))
        is_on_its_base = image and (base or chosen.base) in (None, image.labels.get(BASE_NAME_LABEL))
        if is_on_its_base and pool.seat(node) in ("head", "submit", *seats):
            found[plan.image_key(base) if base else IMAGE_OF[role]] = node.image
    return found


def _images(pool: Pool, chosen: Options, debian_from: str, kept: Mapping[str, str]) -> dict[str, str]:
    """Build those that are not kept."""
    keep_images(pool.engine)
    request, images = build.Request(chosen.base, runtime=chosen.runtime, debian_from=debian_from), dict(kept)
    worker = IMAGE_OF["worker"]
    if roles := [role for role in ([worker] if chosen.joined else POOL_IMAGES) if role not in kept]:
        images |= build.build(pool.engine, replace(request, roles=roles))
    for base in (base for base in chosen.more_images() if plan.image_key(base) not in kept):
        images[plan.image_key(base)] = build.build(pool.engine, replace(request, base=base, roles=[worker]))[worker]
    if chosen.runtime:  # older nodes would clear the shared homes, and start no job in a cgroup that they may write to
        build.require_file(pool.engine, chosen.runtime, "entrypoint/guard/cells.py")
    return images


def _check(pool: Pool, before: Options | None, chosen: Options, manner: Manner) -> None:
    """All that needs no image."""
    has_its_ports = before if pool.engine.containers(pool.label) else None
    if has_its_ports or not manner.is_narrow:  # otherwise no node starts
        _check_folders(pool, before or Options(), chosen)
        _check_against_this_machine(has_its_ports or Options(), chosen, pool.engine.machine)
    if chosen.share and pool.engine.is_rootless and not pool.engine.is_podman:
        raise Problem("rootless Docker shows your files as root's, so --share cannot work. Use rootless Podman")
    if pool.engine.remaps_users and (written := next((each for each in chosen.share if not each.read_only), None)):
        raise Problem(
            f"Docker's userns-remap gives jobs other uids than yours, so they could not write to {written.source}. "
            "Share it with :ro, or use rootless Podman, or have the admin turn userns-remap off"
        )
    if before:
        if not before.joined:
            harm.refuse_stranding(pool, before, chosen, is_outright=manner.is_narrow)
        for change in options.changes(before, chosen):
            note(f"Changing {change}")
        if before.web and chosen.web and before.makes_its_certificate() != chosen.makes_its_certificate():
            note("A token tells `login` which certificate to expect, so laptops will need new ones: condorbox token")


def _own_options(pool: Pool) -> Options | None:
    before = saved_options.load_whole(pool.engine, pool.name)
    if before and before.joined:
        raise Problem(f"{pool.name} names workers that joined {before.joined.address}. Use join, or another --name")
    return before


def run(pool: Pool, named: Mapping[str, Any], manner: Manner, *, reset: bool, debian_from: str) -> Options:
    with lock.held(pool.name):
        chosen = choose(before := _own_options(pool), named, reset=reset)
        _check(pool, before, chosen, manner)
        plans = plan.containers(pool.name, _images(pool, chosen, debian_from, {}), caller.with_groups(chosen))
        Rollout(pool).become(plans, before or Options(), chosen, manner)
    return chosen


def change(pool: Pool, edit: Callable[[Options], Mapping[str, Any]], manner: Manner, *, debian_from: str) -> Options:
    """Change the options that `edit` returns. The nodes keep their images, and a pool that is down stays down."""
    with lock.held(pool.name):
        before = _own_options(pool) or pool.existing_options()
        if any(SEAT_LABEL not in node.labels for node in pool.engine.containers(pool.label)):
            raise Problem(f"pool {pool.name} is from an earlier release. First run: condorbox up --name {pool.name}")
        chosen, manner = choose(before, edit(before), reset=False), replace(manner, is_narrow=True)
        _check(pool, before, chosen, manner)
        if manner.dry_run and chosen == before:
            note(f"Pool {pool.name} is already set up that way, so there is nothing to change in its options")
        if pool.engine.containers(pool.label):
            images = _images(pool, chosen, debian_from, _images_in_use(pool, chosen))
            plans = plan.containers(pool.name, images, caller.with_groups(chosen))
            Rollout(pool).become(plans, before, chosen, manner)
        elif not manner.dry_run:
            if set(chosen.image) - set(before.image):
                _images(pool, chosen, debian_from, {})  # so that a wrong name is not remembered
            saved_options.save(pool.engine, pool.name, chosen)
            note(f"Pool {pool.name} is down, so this takes effect with the next `up`")
    return chosen


def join(pool: Pool, invitation: Invitation, named: Mapping[str, Any], manner: Manner, *, debian_from: str) -> Options:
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
        _check(pool, before, chosen, manner)
        plans = plan.guests(_images(pool, chosen, debian_from, {}), chosen, joined, invitation.token)
        Rollout(pool).become(plans, before or Options(), chosen, manner)
    return chosen
