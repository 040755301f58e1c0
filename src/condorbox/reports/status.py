"""Read a pool's state, as data that `status --json` prints as it is."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from condorbox.engine import Container, explained
from condorbox.jobs.model import ListUsers, UserTasks
from condorbox.pool import queue, web
from condorbox.pool.plan import ROLE_LABEL
from condorbox.pool.pool import Pool, is_draining, with_name_flag
from condorbox.reports import changes
from condorbox.rules.layout import NODE
from condorbox.rules.messages import Problem

Status = dict[str, Any]
PERIOD, DAY = 2, 86400
RESOURCES = {"cpus": "Cpus", "memory": "Memory", "gpus": "GPUs"}
STATES = {"1": "idle", "2": "running", "6": "running", "7": "running", "5": "held"}
_COLUMNS = (
    *("Name", "Machine", "SlotType", "State"),
    *(f"int({prefix}{name} ?: 0)" for prefix in ("", "TotalSlot") for name in RESOURCES.values()),
    "int(MemoryShare ?: TotalSlotMemory)",  # less than the slot's, where workers divide a machine's memory
)


def _guest(pool: Pool) -> str | None:
    """The node to ask on a machine that has joined a pool."""
    by_state = sorted(pool.nodes(), key=lambda node: (node.state != "running", is_draining(node)))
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


def _counted(counts: Counter[str | None]) -> dict[str, int]:
    return {state: counts[state] for state in ("idle", "running", "held")}


def beyond_the_queue(pool: Pool) -> list[UserTasks]:
    """The tasks that have failed in the last day, and those of large sweeps that are not queued yet."""
    with suppress(Problem):  # the other parts of a report say why
        return [each for each in queue.ask(pool, None, ListUsers(time.time() - DAY)) if isinstance(each, UserTasks)]
    return []


def read(pool: Pool) -> Status:
    nodes, offered, jobs_now = (
        pool.nodes(),
        slots(pool),
        pool.ask("condor_q", "-allusers", "-af:t", "Owner", "JobStatus"),
    )
    by_user, more = defaultdict[str, Counter[str | None]](Counter), [] if jobs_now is None else beyond_the_queue(pool)
    for owner, number in (line.split("\t") for line in jobs_now or ()):
        by_user[owner][STATES.get(number)] += 1
    for each in (each for each in more if each.unqueued):
        by_user[each.user]["idle"] += each.unqueued
    jobs = _counted(sum(by_user.values(), Counter()))
    problems = [f"{node.name} is not running. Run: condorbox doctor" for node in nodes if node.state != "running"]
    if (guest := _guest(pool)) or (jobs_now is not None and (jobs["idle"] or jobs["held"] or not offered)):
        said = pool.engine.execute(guest or pool.submit_node, [NODE, "doctor"]).output.splitlines()
        problems += [line.removeprefix("Problem: ") for line in said if line.startswith("Problem: ")]
    elif jobs_now is None and not problems:
        problems.append("the job queue does not answer. If the pool is not just starting, run: condorbox doctor")
    problems = [with_name_flag(line, pool.name) for line in problems]
    closed = pool.ask("condor_status", "-constraint", "Closed", "-af", "Machine", node=_guest(pool)) or ()
    problems += changes.unfinished(pool, closed)

    def state(node: Container) -> str:
        return "draining" if is_draining(node) else node.state

    return {
        "name": pool.name,
        "nodes": [
            {"name": node.name, "host": pool.hostname(node), "role": node.labels[ROLE_LABEL], "state": state(node)}
            for node in nodes
        ],
        "slots": offered or [],
        "jobs": None if jobs_now is None else jobs,
        "users": {user: _counted(by_user[user]) for user in sorted(by_user)},
        "failed": {each.user: each.failed for each in more if each.failed},
        "problems": [*problems, *pool.outdated_folders().values()],
        "rebuilt": changes.rebuilt_images(pool),
        "web": web.url(pool.options()),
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
            now = last | {"nodes": [], "slots": [], "jobs": None, "users": {}, "failed": {}, "problems": [str(error)]}
        if now != last:
            yield (last := now)
