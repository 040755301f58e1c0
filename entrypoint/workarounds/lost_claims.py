"""The schedd never forgets a parallel job's claim on a worker that is gone.

It tries again and again to give the claim back, and answers nobody for 10 s each time. So we tell it, in the
startd's place, that the claim is over. That takes the claim's secret, which is in the queue once a job has used it.
For any other claim only a restart helps, and supervisor/stuck_schedd.py makes it.

Fault of: HTCondor 25.14.1
Shown by: tests/pool/test_parallel.py::test_the_queue_answers_when_a_worker_with_a_parallel_claim_is_killed
"""

import mmap
import re
import subprocess
import sys
import time
from collections.abc import Collection

from entrypoint.condor import tools
from entrypoint.system import paths

SYMPTOM = b"ERROR in releaseClaim(): canot connect"  # in the schedd's log, before the startd's address
RELEASE_CLAIM = 443


class Recurrence:
    """Whether the symptom is back after a release would have cured it."""

    def __init__(self) -> None:
        self.seen: list[float] = []

    def __call__(self) -> bool:
        now = time.monotonic()
        self.seen = [*(at for at in self.seen if at > now - 120), now]
        return now - self.seen[0] > 30


def _last_in_the_queue(start: str, end: bytes) -> str:
    """The text from the last `start` up to that pattern."""
    with (paths.SPOOL / "job_queue.log").open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as log:
        at = log.rfind(start.encode())
        found = re.compile(rb"(.*?)" + end).match(log, at) if at >= 0 else None
        text, found = found[1].decode() if found else "", None  # a match would keep the map from closing
    return text


def of_job(job: str) -> list[str]:
    """The public ids of the claims that a parallel job had last."""
    return re.findall(r"<[^,\"]+", _last_in_the_queue(f"103 {job} PublicClaimIds ", rb"\n"))


def release(claims: Collection[str]) -> None:
    """In a process of its own, which alone sees the secrets."""
    if claims:
        subprocess.run([paths.LIBEXEC / "run-module", __name__, *claims], check=True, timeout=120)


def _release(claims: Collection[str]) -> None:
    from entrypoint.condor import pool

    schedd = pool.new_ad({"MyType": "Scheduler", "MyAddress": tools.local_address("schedd")})
    for claim in claims:
        if stored := _last_in_the_queue(f"{claim.removesuffix('...')}[", rb'(?:,<|"\n)'):
            pool.send(schedd, RELEASE_CLAIM, stored.replace('\\"', '"').replace("$(COMMA)", ","))


if __name__ == "__main__":
    _release(sys.argv[1:])
