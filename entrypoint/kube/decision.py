"""How many workers each group should have. Values in, values out."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Protocol


class Room(Protocol):
    """What is free on one worker. A deep copy is another such worker."""

    def take(self, job: "Job") -> bool: ...


@dataclass(frozen=True)
class Job:
    kind: object  # equal for jobs that ask for the same
    nodes: int
    ad: object


@dataclass(frozen=True)
class Deployment:
    replicas: int
    ready: int
    settled: bool  # its status is current, and no rollout is under way


@dataclass(frozen=True)
class Worker:
    name: str
    room: Room
    idle_seconds: float | None  # None while any of it is claimed
    closed_seconds: float | None = None  # since we drained it


@dataclass(frozen=True)
class Group:
    name: str
    minimum: int
    maximum: int
    idle_seconds: int
    cost: tuple[int, ...]  # GPUs first
    new_room: Room
    workers: Sequence[Worker]
    deployment: Deployment | None  # None for a group of fixed size


@dataclass
class Decision:
    replicas: int
    close: list[str] = field(default_factory=list)
    reopen: list[str] = field(default_factory=list)


@dataclass
class _Place:
    group: Group
    worker: Worker | None  # None if it is yet to start
    room: Room
    used: bool = False


# By then a drained worker has failed its readiness probe.
UNREADY_SECONDS = 15


def _place_node(job: Job, groups: Sequence[Group], places: list[_Place]) -> bool:
    names = {group.name for group in groups}
    for index, place in enumerate(places):
        if place.group.name in names and (room := deepcopy(place.room)).take(job):
            places[index] = _Place(place.group, place.worker, room, used=True)
            return True
    for group in groups:
        if sum(place.group is group for place in places) < group.maximum and (room := deepcopy(group.new_room)).take(
            job
        ):
            places.append(_Place(group, None, room, used=True))
            return True
    return False


def _plan(groups: Sequence[Group], jobs: Sequence[Job]) -> list[_Place]:
    """Put each idle job on a worker that there is, or else on a new one of the cheapest group that fits."""
    groups = sorted(groups, key=lambda group: group.cost)
    places = [_Place(group, worker, worker.room) for group in groups for worker in group.workers]
    places.sort(key=lambda place: place.worker is not None and place.worker.closed_seconds is not None)
    hopeless = set()
    for job in jobs:
        if job.kind in hopeless:
            continue
        fitting = [group for group in groups if group.maximum and deepcopy(group.new_room).take(job)]
        # A job that can do without GPUs waits for a CPU worker. A parallel job gets all its nodes or none.
        candidates = [group for group in fitting if not group.cost[0]] or fitting
        trial = list(places)
        if all(_place_node(job, candidates, trial) for _ in range(job.nodes)):
            places = trial
        else:
            hopeless.add(job.kind)
    return places


def _decide(group: Group, deployment: Deployment, places: Sequence[_Place], may_shrink: bool) -> Decision:
    wanted = {place.worker.name for place in places if place.worker and place.used}
    opened = [worker for worker in group.workers if worker.closed_seconds is None]
    closed = [worker for worker in group.workers if worker.closed_seconds is not None]
    spare = [
        w
        for w in opened
        if w.name not in wanted and w.idle_seconds is not None and w.idle_seconds >= group.idle_seconds
    ]
    reopen = [worker.name for worker in closed if worker.name in wanted]
    starting = sum(place.worker is None for place in places)
    # The head goes on listing a worker for a while after its pod has been removed.
    staying = min(deployment.replicas, len(opened) - len(spare) + len(reopen))
    size = min(group.maximum, max(group.minimum, staying + starting))
    if size >= deployment.replicas or reopen or not may_shrink:
        # Drained workers that the minimum, or a job yet to come, would have to wait behind.
        if size >= deployment.replicas > len(opened):
            reopen = [worker.name for worker in closed]
        return Decision(max(size, deployment.replicas), reopen=reopen)

    # Kubernetes removes the pods that are not ready first. So drain idle workers, which fails their probe,
    # and shrink only once the ready pods are exactly the workers that are still open.
    close = [worker.name for worker in spare[: max(0, len(opened) - size)]]
    waited = all((worker.closed_seconds or 0) >= UNREADY_SECONDS for worker in closed)
    safe = not close and waited and deployment.settled and deployment.ready == len(opened)
    return Decision(max(size, len(opened)) if safe else deployment.replicas, close)


def decide(groups: Sequence[Group], jobs: Sequence[Job], *, may_shrink: bool) -> dict[str, Decision]:
    """`may_shrink` is false while the head's view of the pool may have gaps."""
    places = _plan(groups, jobs)
    return {
        group.name: _decide(group, group.deployment, [p for p in places if p.group is group], may_shrink)
        for group in groups
        if group.deployment
    }
