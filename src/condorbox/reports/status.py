"""Read a pool's state, as data that `status --json` prints as it is."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from condorbox.engine import explained
from condorbox.pool.plan import ROLE_LABEL
from condorbox.pool.pool import Pool
from condorbox.rules.layout import NODE
from condorbox.rules.messages import Problem

Status = dict[str, Any]
PERIOD = 2
RESOURCES = {"cpus": "Cpus", "memory": "Memory", "gpus": "GPUs"}
STATES = {"1": "idle", "2": "running", "6": "running", "7": "running", "5": "held"}
_COLUMNS = (
    *("Name", "Machine", "SlotType", "State"),
    *(f"int({prefix}{name} ?: 0)" for prefix in ("", "TotalSlot") for name in RESOURCES.values()),
    "int(MemoryShare ?: TotalSlotMemory)",  # less than the slot's, where workers divide a machine's memory
)


def _guest(pool: Pool) -> str | None:
    """The node to ask on a machine that has joined a pool."""
    by_state = sorted(pool.nodes(), key=lambda node: node.state != "running")
    return by_state[0].name if pool.options().joined else None


def slots(pool: Pool) -> list[dict[str, Any]] | None:
    """Each slot that a worker offers, with what its jobs have taken of it. Memory is in MiB."""
    if (lines := pool.ask("condor_status", "-af:t", *_COLUMNS, node=_guest(pool))) is None:
        return None
    found = []
    for name, worker, kind, state, *numbers, share in (line.split("\t") for line in lines):
        if kind != "Dynamic":
            amounts = {}
            for resource, left, total in zip(RESOURCES, map(int, numbers[:3]), map(int, numbers[3:]), strict=True):
                # A partitionable slot advertises what is left of it.
                used = total - left if kind == "Partitionable" else total * (state == "Claimed")
                amounts[resource] = {"total": total, "used": used}
            amounts["memory"]["total"] = int(share)
            found.append({"name": name, "worker": worker, **amounts})
    return sorted(found, key=lambda slot: (len(slot["worker"]), slot["worker"], slot["name"]))


def _counted(states: Sequence[str]) -> dict[str, int]:
    counts = Counter(map(STATES.get, states))
    return {state: counts[state] for state in ("idle", "running", "held")}


def read(pool: Pool) -> Status:
    nodes, offered, queue = pool.nodes(), slots(pool), pool.ask("condor_q", "-allusers", "-af:t", "Owner", "JobStatus")
    by_user: dict[str, list[str]] = {}
    for owner, state in (line.split("\t") for line in queue or ()):
        by_user.setdefault(owner, []).append(state)
    jobs = _counted([state for states in by_user.values() for state in states])
    problems = [f"{node.name} is not running. Run: condorbox doctor" for node in nodes if node.state != "running"]
    if (guest := _guest(pool)) or (queue is not None and (jobs["idle"] or jobs["held"] or not offered)):
        said = pool.engine.execute(guest or pool.submit_node, [NODE, "doctor"]).output.splitlines()
        problems += [line.removeprefix("Problem: ") for line in said if line.startswith("Problem: ")]
    elif queue is None and not problems:
        problems.append("the job queue does not answer. If the pool is not just starting, run: condorbox doctor")
    return {
        "name": pool.name,
        "nodes": [
            {"name": node.name, "host": pool.hostname(node), "role": node.labels[ROLE_LABEL], "state": node.state}
            for node in nodes
        ],
        "slots": offered or [],
        "jobs": None if queue is None else jobs,
        "users": {user: _counted(by_user[user]) for user in sorted(by_user)},
        "problems": [*problems, *pool.outdated_folders().values()],
        "options": pool.options().shown(),
    }


def follow(pool: Pool) -> Iterator[Status]:
    """Each new state, for ever. It rides out the moments when nodes are being replaced."""
    last = read(pool)
    yield last
    while True:
        time.sleep(PERIOD)
        try:
            with explained():
                now = read(pool)
        except Problem as error:
            now = last | {"nodes": [], "slots": [], "jobs": None, "users": {}, "problems": [str(error)]}
        if now != last:
            yield (last := now)
