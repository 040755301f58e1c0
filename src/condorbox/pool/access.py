"""Hand out what lets a client or another machine in."""

import ipaddress
import os
import socket
from collections.abc import Mapping
from pathlib import Path

from condorbox.pool import caller, invitation
from condorbox.pool.invitation import Invitation
from condorbox.pool.pool import Pool
from condorbox.rules import parsing
from condorbox.rules.layout import NODE
from condorbox.rules.messages import PREFIX, Problem
from condorbox.rules.private import new_password, write_private

# Reserved for examples, so the route to them is the default one. Nothing is sent.
ELSEWHERE = {4: (socket.AF_INET, "192.0.2.1"), 6: (socket.AF_INET6, "2001:db8::1")}


def own_address(version: int) -> str | None:
    """None if this machine has no default route."""
    family, far = ELSEWHERE[version]
    try:
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect((far, 9))
            return str(probe.getsockname()[0])
    except OSError:
        return None


def address(pool: Pool, given: str | None) -> str:
    """Where others are to call."""
    pool.nodes()  # it says so if none is up
    if not (listen := pool.options().listen):
        raise Problem(f"pool {pool.name} has no client port. Open one: condorbox up --name {pool.name} --listen 9618")
    published = parsing.address(listen)
    if (own := ipaddress.ip_address(published.host)).is_unspecified and not (
        given := given or own_address(own.version)
    ):
        raise Problem("this machine has no default route, so its address is not known. Name it with --address")
    return invitation.address("--address", given or published.host, published.port)


def tell(pool: Pool, node: str, *command: str) -> str:
    result = pool.engine.execute(node, [NODE, *command])
    if result.status:
        raise Problem(result.output.removeprefix(PREFIX))
    return result.output


def write_client(pool: Pool, folder: Path, where: str, user: str, lifetime: str) -> None:
    config = tell(pool, pool.submit_node, "client-config", where)
    token = tell(pool, pool.submit_node, "token", user, f"--lifetime={lifetime}")
    write(folder, {"condor_config": config, "tokens.d/condorbox": token})


def write_invitation(pool: Pool, folder: Path, where: str) -> None:
    write(folder, Invitation(where, pool.options().base, tell(pool, f"{pool.name}-head", "invitation")).files())


def write_password(path: Path) -> None:
    try:
        write_private(path, f"{new_password()}\n".encode(), replace=False)
    except FileExistsError:
        raise Problem(f"{path} exists, and a pool may depend on it. Name another file") from None
    except OSError as error:
        raise Problem(f"cannot write {path}: {error.strerror}") from None


def write(folder: Path, files: Mapping[str, str]) -> None:
    """Write files that only the caller can read. Old ones are replaced only if the first shows them to be ours."""
    first, text = next(iter(files.items()))
    try:
        there = [name for name in files if os.path.lexists(folder / name)]
        if there and not (first in there and (folder / first).read_bytes().startswith(text[:30].encode())):
            raise Problem(f"{folder / there[0]} exists, and is not from this command. Name another folder")
        for path, content in ((folder / name, content) for name, content in files.items()):
            made = [each for each in reversed(path.parents) if not each.exists()]
            for each in made:
                each.mkdir(mode=0o700)
            write_private(path, content.encode())
            for each in (*made, path):
                caller.give(each)
    except OSError as error:
        raise Problem(f"cannot write {error.filename}: {error.strerror}") from None
