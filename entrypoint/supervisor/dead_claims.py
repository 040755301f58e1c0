"""Find the claims that a parallel job leaves on a worker that does not answer, before the schedd stalls on them."""

import queue
import time
from collections import Counter
from contextlib import suppress
from typing import NoReturn

from entrypoint.condor import addresses
from entrypoint.supervisor import lost_workers
from entrypoint.workarounds import lost_claims

WATCH_SECONDS = 60  # longer than a job takes to leave its workers, and its claims to be given back unused
MISSES = 2


def watch(ending: queue.SimpleQueue[str], refused: queue.SimpleQueue[bytes]) -> NoReturn:
    """`refused` has the schedd's complaints, which end with an address. Only they tell of a brokered worker."""
    left: dict[str, tuple[str, float]] = {}  # each claim's last job, and when that began to end
    misses = Counter[str]()
    while True:
        with suppress(queue.Empty):
            job = ending.get(timeout=1 if left else None)
            left |= dict.fromkeys(lost_claims.of_job(job), (job, time.monotonic()))
        misses = Counter({each: misses[each] + 1 for each in addresses.unreachable(set(map(addresses.of_claim, left)))})
        dead = {address for address in misses if misses[address] >= MISSES}
        dead |= {refused.get().split()[-1].decode() for _ in range(refused.qsize())}
        if lost := {claim for claim in left if addresses.of_claim(claim) in dead}:
            # Another job that has taken one over may yet reconnect. If not, it comes here in its turn.
            taken = {each.id for each in lost_workers.in_use() if each.id in lost and each.job != left[each.id][0]}
            lost_claims.release(lost - taken)
        since = time.monotonic() - WATCH_SECONDS
        left = {claim: last for claim, last in left.items() if claim not in lost and last[1] > since}
