"""Keep batch jobs off the room that the next parallel job needs, so that it gets that as running jobs end.

Otherwise each slot that comes free goes to a batch job, and the parallel job never finds all its slots free at once.
A parallel job that cannot fit the pool would claim slots over and over, so it is deferred until it could fit.
This runs as a process of its own, and only while a parallel job waits, since the bindings take much memory.
"""

import signal
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from condorbox.rules.messages import say
from entrypoint.condor import pool, tools
from entrypoint.condor.pool import RESOURCES, Ad
from entrypoint.parallel.claims import RESERVATION, WAITING, release_unused
from entrypoint.settings import node
from entrypoint.system import files, processes

PERIOD, MOST_JOBS = 2, 200
# If a job has not started PATIENCE_SECONDS after its slots came free, it is skipped for PASSED_OVER_SECONDS. If its
# slots are still busy after PATIENCE_SECONDS, later parallel jobs wait behind it.
PATIENCE_SECONDS, PASSED_OVER_SECONDS = 60, 600
Room = Mapping[str, tuple[int, ...]]  # by worker: how much of each of RESOURCES


def _busy(slots: Sequence[Ad]) -> dict[str, list[int]]:
    """What running jobs have of each worker."""
    used: dict[str, list[int]] = defaultdict(lambda: [0] * len(RESOURCES))
    for slot in slots:
        if not slot.get("PartitionableSlot") and slot["Activity"] != "Idle":
            host = slot["Machine"]
            used[host] = [so_far + pool.number(slot, name) for so_far, name in zip(used[host], RESOURCES, strict=True)]
    return used


def _amounts(slots: Sequence[Ad], host: str) -> list[int]:
    return [sum(pool.number(slot, name) for slot in slots if slot["Machine"] == host) for name in RESOURCES]


def room_for(parts: Sequence[Ad], slots: Sequence[Ad], before: Collection[str]) -> Room | None:
    """Prefer the workers that were reserved before, and then the least busy. None if the job could never fit."""
    usable = [slot for slot in slots if not slot.get("Draining") and not isinstance(slot.get("WorkerTrouble"), str)]
    whole, left, busy = pool.emptied(usable), pool.emptied(usable), _busy(slots)
    left.sort(key=lambda slot: (slot["Machine"] not in before, busy[slot["Machine"]][0] / max(1, slot["Cpus"])))
    hosts = set()
    for part in parts:
        wanted = pool.nodes(part)
        for slot in left:
            while wanted and pool.take(part, slot):
                wanted -= 1
                hosts.add(slot["Machine"])
        if wanted:
            return None
    return {h: tuple(a - b for a, b in zip(_amounts(whole, h), _amounts(left, h), strict=True)) for h in hosts}


def is_free(room: Room, slots: Sequence[Ad]) -> bool:
    whole, busy = pool.emptied(slots), _busy(slots)
    rows = (zip(need, _amounts(whole, host), busy[host], strict=True) for host, need in room.items())
    return all(need <= total - used for row in rows for need, total, used in row)


def policy(room: Room) -> str:
    """A batch job may still have what is left over on those workers, but may not take over another's slot there."""
    clauses = []
    for need in sorted(set(room.values())):
        hosts = ", ".join(pool.quoted(host) for host in sorted(room) if room[host] == need)
        spare = (
            f"(JOB.Request{name} ?: 0) <= max({{0, (SLOT.{name} ?: 0) - {amount}}})"
            for name, amount in zip(RESOURCES, need, strict=True)
        )
        clauses.append(
            f"(!member(SLOT.Machine, {{{hosts}}}) || SLOT.PartitionableSlot =?= true && {' && '.join(spare)})"
        )
    return f"CONDORBOX_UNRESERVED = {' && '.join(clauses)}\n" if clauses else ""


def _queue() -> Iterator[list[Ad]]:
    """Each waiting job's parts, in the order in which the dedicated scheduler takes them."""
    name, parts = f"{node.load().submit_name}@", defaultdict(list)
    for schedd in (each for each in pool.schedds() if each["Name"] == name):
        for ad in pool.jobs(schedd, WAITING, MOST_JOBS):
            parts[-pool.number(ad, "JobPrio"), ad["ClusterId"]].append(ad)
    return (parts[key] for key in sorted(parts))


def _apply(room: Room) -> None:
    if policy(room) != (RESERVATION.read_text() if RESERVATION.exists() else ""):
        files.replace_text(RESERVATION, policy(room))
        processes.send(signal.SIGHUP, "condor_schedd")


def _defer(waiting: Sequence[Sequence[Ad]], deferred: Collection[int]) -> None:
    for value in (True, False):
        clusters = (parts[0]["ClusterId"] for parts in waiting if parts[0].get("Deferred", False) != value)
        if changed := [str(cluster) for cluster in clusters if (cluster in deferred) == value]:
            tools.run("condor_qedit", *changed, "Deferred", str(value))
            if value:
                release_unused()


def main() -> None:
    room: Room = {}
    passed_over: dict[int, float] = {}
    state, since = (0, False), 0.0
    try:
        while waiting := list(_queue()):
            started, slots = time.monotonic(), pool.slots()
            rooms = {parts[0]["ClusterId"]: room_for(parts, slots, room) for parts in waiting}
            line = [job for job, found in rooms.items() if found and passed_over.get(job, 0) < started]
            room = (rooms[line[0]] or {}) if line else {}
            if (now := (line[0] if line else 0, is_free(room, slots))) != state:
                state, since = now, started
            (due, has_room), overdue = state, started > since + PATIENCE_SECONDS
            if due and has_room and overdue:
                say(f"parallel job {due}.0 has room and does not start, so other jobs may use its slots for now")
                passed_over[due] = started + PASSED_OVER_SECONDS
            _apply(room)
            pause = max(PERIOD, 20 * (time.monotonic() - started))
            unfit = [job for job, found in rooms.items() if not found]
            _defer(waiting, [*unfit, *line[1:]] if overdue and not has_room else unfit)
            time.sleep(pause)
    except pool.Unavailable:
        time.sleep(PERIOD)  # the head or the schedd is away. We are called again when the job is looked at
    finally:
        _apply({})


if __name__ == "__main__":
    main()
