"""Read where each user stands: how much of the pool they have had, and what their caps leave them."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import product

from entrypoint.condor import pool
from entrypoint.kube import workers
from entrypoint.kube.groups import Slots
from entrypoint.kube.pods import Pod
from entrypoint.kube.state import User
from entrypoint.settings import user_limits


def read(slots: Slots, listed: Sequence[Pod]) -> dict[str, User]:
    """Running jobs are counted from the slots, so that a job that ends frees its cap and its room in one round."""
    owners = {pod.name: pod.own.user for pod in listed if pod.own}  # whatever such a pod says of its jobs
    in_use = Counter[tuple[str, str]]()
    for machine, ads in slots.items():
        with suppress(*workers.NONSENSE):
            for slot, resource in product(pool.busy(ads), ("Cpus", "GPUs")):
                in_use[owners.get(machine) or pool.user_of(slot), resource] += pool.number(slot, resource)

    def left(name: str, resource: str, cap: int | None) -> float:
        return math.inf if cap is None else max(0, cap - in_use[name, resource])

    priorities = pool.priorities()
    users = {name: User(priority) for name, priority in priorities.items()}
    for name, caps in user_limits.current().users.items():
        users[name] = User(priorities.get(name, 0), left(name, "Cpus", caps.cpus), left(name, "GPUs", caps.gpus))
    return users
