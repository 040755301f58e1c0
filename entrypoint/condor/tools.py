"""Run HTCondor's tools."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass

from entrypoint.system import paths

PATIENCE = 20  # seconds, after which a daemon counts as hung and not as busy
ARCH = os.uname().machine.replace("x86_64", "X86_64")  # as HTCondor spells it


@dataclass(frozen=True)
class Reply:
    ok: bool
    output: str
    errors: str


def run(tool: str, *arguments: str, environment: Mapping[str, str] | None = None, timeout: float = 10) -> Reply:
    variables = {**(environment or os.environ), "CONDOR_CONFIG": str(paths.ROOT_CONFIG)}
    try:
        done = subprocess.run(
            [paths.BIN / tool, *arguments],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        return Reply(False, "", f"{tool} got no answer in {timeout:g} s")
    return Reply(done.returncode == 0, done.stdout.strip(), done.stderr.strip())


def local_address(daemon: str) -> str | None:
    """Where one of this node's daemons listens. Finding it this way does not involve the head."""
    try:
        return (paths.DAEMONS / f"{daemon}.address").read_text().partition("\n")[0]
    except FileNotFoundError:
        return None


def answers(daemon: str, timeout: float = PATIENCE) -> bool:
    address = local_address(daemon)
    return address is not None and run("condor_ping", "-address", address, "-quiet", "READ", timeout=timeout).ok
