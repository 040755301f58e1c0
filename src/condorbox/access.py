"""Hand out what lets a client or another machine in."""

import ipaddress
import os
import socket
from collections.abc import Mapping
from pathlib import Path

from condorbox import caller, invitation, options
from condorbox.console import OURS, Error
from condorbox.invitation import Invitation
from condorbox.pool import NODE, Pool

# Reserved for examples, so the route to them is the default one. Nothing is sent.
ELSEWHERE = {4: (socket.AF_INET, "192.0.2.1"), 6: (socket.AF_INET6, "2001:db8::1")}


def _own_address(version: int) -> str:
    family, far = ELSEWHERE[version]
    try:
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect((far, 9))
            return str(probe.getsockname()[0])
    except OSError:
        raise Error("this machine has no default route, so its address is not known. Name it with --address") from None


def address(pool: Pool, given: str | None) -> str:
    """Where others are to call."""
    pool.nodes()  # it says so if none is up
    if not (listen := pool.options().listen):
        raise Error(f"pool {pool.name} has no way in. Open one with: condorbox up --name {pool.name} --listen 9618")
    host, port = options.address_of(listen)
    if (own := ipaddress.ip_address(host)).is_unspecified and not given:
        host = _own_address(own.version)
    return invitation.address("--address", given or host, port)


def tell(pool: Pool, node: str, *command: str) -> str:
    result = pool.engine.execute(node, [NODE, *command])
    if result.status:
        raise Error(result.output.removeprefix(OURS))
    return result.output


def write_client(pool: Pool, folder: Path, where: str, user: str, lifetime: str) -> None:
    config = tell(pool, pool.submit_node, "client-config", where)
    token = tell(pool, pool.submit_node, "token", user, f"--lifetime={lifetime}")
    write(folder, {"condor_config": config, "tokens.d/condorbox": token})


def write_invitation(pool: Pool, folder: Path, where: str) -> None:
    write(folder, Invitation(where, pool.options().base, tell(pool, f"{pool.name}-head", "invitation")).files())


def write(folder: Path, files: Mapping[str, str]) -> None:
    """For the caller's eyes only. Files are replaced only where the first begins as ours does."""
    first, text = next(iter(files.items()))
    try:
        there = [name for name in files if os.path.lexists(folder / name)]
        if there and not (first in there and (folder / first).read_bytes().startswith(text[:30].encode())):
            raise Error(f"{folder / there[0]} exists, and is not from this command. Name another folder")
        for path, content in ((folder / name, content) for name, content in files.items()):
            made = [each for each in reversed(path.parents) if not each.exists()]
            for each in made:
                each.mkdir(mode=0o700)
            path.unlink(missing_ok=True)
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(content)
            for each in (*made, path):
                caller.give(each)
    except OSError as error:
        raise Error(f"cannot write {error.filename}: {error.strerror}") from None
