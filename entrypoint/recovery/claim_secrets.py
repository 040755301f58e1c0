"""Read claims from the queue's file, and end one in its startd's name. decide/workaround_lost_claims.py says why."""

import mmap
import os
import re
import subprocess
import sys
from collections.abc import Collection
from contextlib import suppress

from entrypoint.condor import tools
from entrypoint.system import paths

RELEASE_CLAIM = 443


def _last_in_the_queue(start: str, end: bytes) -> str:
    """The text from the last `start` up to that pattern."""
    with paths.QUEUE_LOG.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as log:
        at = log.rfind(start.encode())
        found = re.compile(rb"(.*?)" + end).match(log, at) if at >= 0 else None
        text, found = os.fsdecode(found[1]) if found else "", None  # a match would keep the map from closing
    return text


def of_job(job: str) -> list[str]:
    """The public ids of the claims that a parallel job had last."""
    return re.findall(r"<[^,\"]+", _last_in_the_queue(f"103 {job} PublicClaimIds ", rb"\n"))


def release(claims: Collection[str]) -> bool:
    """Return whether it worked. It runs in a separate process, so that the supervisor sees no claim's secret."""
    with suppress(subprocess.TimeoutExpired):
        return subprocess.call([paths.LIBEXEC / "run-module", __name__, *claims], timeout=120) == 0
    return False


def _release(claims: Collection[str]) -> None:
    from entrypoint.condor import pool

    schedd = pool.new_ad({"MyType": "Scheduler", "MyAddress": tools.local_address("schedd")})
    for claim in claims:
        if stored := _last_in_the_queue(f"{claim.removesuffix('...')}[", rb'(?:,<|"\n)'):
            pool.send(schedd, RELEASE_CLAIM, stored.replace('\\"', '"').replace("$(COMMA)", ","))


if __name__ == "__main__":
    _release(sys.argv[1:])
