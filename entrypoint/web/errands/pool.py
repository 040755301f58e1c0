"""The pool at a glance, and its use over time."""

import math
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from condorbox.rules.messages import Problem, plain
from entrypoint.condor import pool
from entrypoint.condor.pool import Ad
from entrypoint.doctor import nodes
from entrypoint.jobs.listing import ledger, usage
from entrypoint.settings import node
from entrypoint.web.errands.jobs import since
from entrypoint.web.errands.visit import Visit, errand
from entrypoint.web.schema import pool as api

DAY, MOST_STEPS = 86400, 1000


def _size(slot: Ad, resource: str) -> int:
    share = pool.number(slot, "MemoryShare") if resource == "Memory" else 0
    return share or pool.number(slot, f"TotalSlot{resource}")


def _worker(name: str, slots: Sequence[Ad]) -> api.Worker:
    whole, busy, users = [s for s in slots if s.get("SlotType") != "Dynamic"], pool.busy(slots), Counter[str]()
    for slot in busy:
        users[pool.user_of(slot)] += pool.number(slot, "Cpus")
    cpus, memory, gpus = (
        api.Amount(sum(pool.number(slot, each) for slot in busy), sum(_size(slot, each) for slot in whole))
        for each in ("Cpus", "Memory", "GPUs")
    )
    state = "busy" if busy else "idle"
    if any(slot.get("Draining") is True or slot.get("Closed") is True for slot in whole):
        state = "draining"
    elif any(pool.text(slot, "WorkerTrouble") for slot in whole):
        state = "troubled"
    return api.Worker(cpus, memory, gpus, name, state, dict(users))


def _total(slots: Sequence[Ad], resource: str) -> api.Amount:
    """Workers that share a machine each offer all of it, so the machine counts once."""
    sizes = {
        pool.text(slot, "SharedMachine") or slot["Name"]: (
            pool.number(slot, f"SharedMachine{resource}") if pool.text(slot, "SharedMachine") else _size(slot, resource)
        )
        for slot in slots
        if slot.get("SlotType") != "Dynamic"
    }
    return api.Amount(sum(pool.number(slot, resource) for slot in pool.busy(slots)), sum(sizes.values()))


def _users(slots: Sequence[Ad]) -> list[api.UserLoad]:
    found = {name: api.UserLoad(name) for name in node.load().users}

    def of(name: str) -> api.UserLoad:
        return found.setdefault(name, api.UserLoad(name))

    with suppress(pool.Unavailable):  # a finding says so
        for kind in pool.kinds(None, "true", ["Owner", "JobStatus"]):
            load, status, count = of(kind["Owner"]), kind["JobStatus"], kind["JobCount"]
            load.waiting += count * (status == pool.IDLE)
            load.held += count * (status == pool.HELD)
            load.running += count * (status in (2, 6, 7))
        for each in ledger.users(time.time() - DAY):
            of(each.user).waiting += each.unqueued
            of(each.user).failed = each.failed
    for slot in pool.busy(slots):
        load = of(pool.user_of(slot))
        load.cpus += pool.number(slot, "Cpus")
        load.memory += pool.number(slot, "Memory")
        load.gpus += pool.number(slot, "GPUs")
    return sorted(found.values(), key=lambda load: load.user)


def _findings(user: str) -> Iterator[str]:
    """The reason why a job is held or cannot start may name its files or its image, so it is for its owner."""
    for finding in nodes.findings(node.load()):
        if about := re.match(r"job ([0-9]+)\.[0-9]+( \(and [0-9]+ more\))?( is held)?", finding):
            owners = {job["Owner"] for job in pool.jobs(None, f"ClusterId == {about[1]}", limit=1)}
            if owners != {user}:
                finding = f"{about[0]}{'' if about[3] else ' cannot start'}. Its owner can see why"
        yield plain(finding)


@errand
def show_pool(_: api.ShowPool, visit: Visit) -> api.Pool:
    slots: list[Ad] = []
    with suppress(pool.Unavailable):  # a finding says so
        slots = pool.slots()
    machines: dict[str, list[Ad]] = {}
    for slot in sorted(slots, key=lambda slot: (len(slot["Machine"]), slot["Machine"])):
        machines.setdefault(slot["Machine"], []).append(slot)
    workers = [_worker(name, own) for name, own in machines.items()]
    cpus, memory, gpus = (_total(slots, each) for each in ("Cpus", "Memory", "GPUs"))
    return api.Pool(cpus, memory, gpus, workers, _users(slots), list(_findings(visit.user)))


@errand
def show_usage(asked: api.ShowUsage, _: Visit) -> api.Usage:
    period = max(1, time.time() - (start := since(asked.since)))
    step = asked.step or math.ceil(period) + 60
    if (count := math.ceil(period / step)) > MOST_STEPS:
        raise Problem(f"that is more than {MOST_STEPS:,} steps. Ask for a longer step, or a shorter time")
    users = [
        api.UserUsage(*total[2:], user=total.user, tasks=total.tasks, steps=[api.Hours(*each) for each in steps])
        for total, steps in usage.in_steps(start, step, count)
    ]
    return api.Usage(start, step, users)
