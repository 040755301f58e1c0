"""The room that a job needs, and the rule that keeps other jobs off it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import add, sub

from entrypoint.condor import pool
from entrypoint.condor.pool import RESOURCES, Ad

# An attribute of a slot, and its value: a worker, or a machine that workers share (config.d/51-one-machine.conf).
Place = tuple[str, str]
WORKER, MACHINE = "Machine", "SharedMachine"
Amounts = tuple[int, ...]  # of each of RESOURCES
Room = Mapping[Place, Amounts]
NOTHING = (0,) * len(RESOURCES)


def _places(slot: Ad) -> list[Place]:
    return [(kind, name) for kind in (WORKER, MACHINE) if (name := pool.text(slot, kind))]


def _amounts(slot: Ad, prefix: str = "") -> Amounts:
    return tuple(pool.number(slot, f"{prefix}{name}") for name in RESOURCES)


def _sums(parts: Iterable[tuple[Ad, Amounts]]) -> dict[Place, Amounts]:
    sums: dict[Place, Amounts] = defaultdict(lambda: NOTHING)
    for slot, amounts in parts:
        for place in _places(slot):
            sums[place] = tuple(map(add, sums[place], amounts))
    return sums


class Workers:
    def __init__(self, slots: Sequence[Ad]) -> None:
        usable = (slot for slot in slots if not slot.get("Draining") and not pool.text(slot, "WorkerTrouble"))
        self.empty, self.busy = pool.emptied(usable), pool.busy(slots)
        self.sizes = _sums((slot, _amounts(slot)) for slot in self.empty)
        for slot in (slot for slot in self.empty if pool.text(slot, MACHINE)):
            self.sizes[MACHINE, slot[MACHINE]] = _amounts(slot, MACHINE)

    def taken(self, before: float = float("inf")) -> dict[Place, Amounts]:
        """By the jobs that began before that time."""
        return _sums((slot, _amounts(slot)) for slot in self.busy if pool.number(slot, "JobStart") <= before)

    def has_free(self, room: Room, before: float = float("inf")) -> bool:
        taken = self.taken(before)
        rows = (zip(need, self.sizes[place], taken[place], strict=True) for place, need in room.items())
        return all(need <= size - used for row in rows for need, size, used in row)

    def rooms_for_one(self, job: Ad) -> Iterator[Room]:
        """On each worker that a batch job fits."""
        return (_sums([(slot, _amounts(job, "Request"))]) for slot in self.empty if pool.fits(job, slot))

    def room_for_nodes(self, parts: Sequence[Ad], preferred: Collection[Place]) -> Room:
        """On the preferred workers first, and then on the least busy. Empty if the parallel job could never fit."""
        taken, nodes = self.taken(), []

        def order(slot: Ad) -> tuple[bool, float]:
            return (place := (WORKER, slot[WORKER])) not in preferred, taken[place][0] / max(1, slot["Cpus"])

        left = [pool.new_ad(repr(slot)) for slot in sorted(self.empty, key=order)]
        for part in parts:
            wanted = pool.nodes(part)
            for slot in left:
                while wanted and (before := _amounts(slot)) and pool.take(part, slot):
                    wanted -= 1
                    nodes.append((slot, tuple(map(sub, before, _amounts(slot)))))
            if wanted:
                return {}
        return _sums(nodes)


def is_within(room: Room, other: Room) -> bool:
    return all(a <= b for place in room for a, b in zip(room[place], other.get(place, NOTHING), strict=True))


def spared(room: Room) -> str:
    """True for a batch job that leaves the room alone. It may have what is left over there, but not another's slot."""
    groups = defaultdict(list)
    for (kind, name), need in sorted(room.items()):
        groups[kind, need].append(pool.quoted(name))
    clauses = []
    for (kind, need), names in groups.items():
        free = "MachineFree" if kind == MACHINE else ""
        spare = (
            f"(JOB.Request{name} ?: 0) <= max({{0, (SLOT.{free}{name} ?: SLOT.{name} ?: 0) - {amount}}})"
            for name, amount in zip(RESOURCES, need, strict=True)
        )
        elsewhere = f'!member(SLOT.{kind} ?: "", {{{", ".join(names)}}})'
        clauses.append(f"({elsewhere} || SLOT.PartitionableSlot =?= true && {' && '.join(spare)})")
    return " && ".join(clauses)


def meant_for(user: str, room: Room) -> str:
    """True for the batch job that the room is for, and for others of its user that are as large."""
    worker, need = next((name, need) for (kind, name), need in room.items() if kind == WORKER)
    as_large = (f"(JOB.Request{name} ?: 0) >= {n}" for name, n in zip(RESOURCES, need, strict=True) if name != "Disk")
    return f"JOB.Owner == {pool.quoted(user)} && SLOT.Machine == {pool.quoted(worker)} && {' && '.join(as_large)}"
