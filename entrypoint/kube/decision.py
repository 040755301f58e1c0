"""What to do to each group. Values in, values out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from entrypoint.kube import placement
from entrypoint.kube.placement import Place
from entrypoint.kube.state import Demand, Deployment, Group, ImagePod, UserImage, Worker

# By then a drained worker has failed its readiness probe.
UNREADY_SECONDS = 15
# A pod on a user's image goes this long after it should have been idle, even if it says that it is not.
DOUBT_SECONDS = 120


@dataclass
class Decision:
    replicas: int
    close: list[str] = field(default_factory=list)  # workers to drain, if they are still idle
    reopen: list[str] = field(default_factory=list)
    is_wanted: bool = field(default=True, compare=False)  # whether the Deployment's pods should start at all
    start: list[UserImage] = field(default_factory=list)
    retire: list[str] = field(default_factory=list)  # pods that are to take no more jobs, and end with their last
    remove: list[str] = field(default_factory=list)


def _is_spare(worker: Worker, group: Group) -> bool:
    return worker.idle_seconds is not None and worker.idle_seconds >= group.idle_seconds


def _replicas(group: Group, deployment: Deployment, places: Sequence[Place], may_shrink: bool) -> Decision:
    wanted = {place.name for place in places if place.used}
    opened = [worker for worker in group.workers if worker.closed_seconds is None]
    closed = [worker for worker in group.workers if worker.closed_seconds is not None]
    spare = [worker for worker in opened if worker.name not in wanted and _is_spare(worker, group)]
    reopen = [worker.name for worker in closed if worker.name in wanted]
    starting = sum(place.name is None for place in places)
    # The head goes on listing a worker for a while after its pod has been removed.
    staying = min(deployment.replicas, len(opened) - len(spare) + len(reopen))
    size = max(group.minimum, min(group.maximum - len(group.pods), staying + starting))
    is_wanted = bool(size or opened)
    if size >= deployment.replicas or reopen or not may_shrink:
        # Drained workers that the minimum, or a job yet to come, would have to wait behind.
        if size >= deployment.replicas > len(opened):
            reopen = [worker.name for worker in closed]
        return Decision(max(size, deployment.replicas), reopen=reopen, is_wanted=is_wanted)

    # Kubernetes removes the pods that are not ready first. So drain idle workers, which fails their probe,
    # and shrink only once the ready pods are exactly the workers that are still open.
    close = [worker.name for worker in spare[: max(0, len(opened) - size)]]
    waited = all((worker.closed_seconds or 0) >= UNREADY_SECONDS for worker in closed)
    safe = not close and waited and (deployment.settled or not opened) and deployment.ready == len(opened)
    return Decision(max(size, len(opened)) if safe else deployment.replicas, close, is_wanted=is_wanted)


def _start(group: Group, groups: Sequence[Group], places: Sequence[Place], replicas: int) -> list[UserImage]:
    """An image gets one pod until that has shown that it runs, and no more while one fails."""
    everywhere = [pod for each in groups for pod in each.pods]
    proven = {pod.own for pod in everywhere if pod.worker} - {pod.own for pod in everywhere if pod.is_failing}
    tried = {pod.own for pod in group.pods}
    start = []
    for own in (place.own for place in places if place.own and place.name is None):
        if own in proven or own not in tried:
            start.append(own)
            tried.add(own)
    return start[: max(0, group.maximum - replicas - len(group.pods))]


def _giving_way(group: Group, crowded_out: set[UserImage | None]) -> list[ImagePod]:
    """The pod to retire from a full group, so that one user's long queue cannot keep other images out."""
    if not group.pods or not crowded_out or any(not pod.worker or pod.worker.is_stopping for pod in group.pods):
        return []
    sizes = Counter[UserImage | None](pod.own for pod in group.pods)
    largest = max(group.pods, key=lambda pod: sizes[pod.own])
    sizes[None] = len(group.workers)
    return [largest] if sizes[largest.own] >= min(sizes[own] for own in crowded_out) + 2 else []


def _decide(
    group: Group, deployment: Deployment, groups: Sequence[Group], plan: placement.Plan, may_shrink: bool
) -> Decision:
    places, crowded_out = [place for place in plan.places if place.group is group], plan.crowded_out[group.name]
    group = replace(group, idle_seconds=0) if crowded_out else group
    decision = _replicas(group, deployment, [place for place in places if not place.own], may_shrink)
    decision.start = _start(group, groups, places, decision.replicas)
    wanted = {place.name for place in places if place.used}
    for pod in (pod for pod in group.pods if may_shrink and pod.name not in wanted):
        is_closed = not pod.worker or pod.worker.closed_seconds is not None
        if (is_closed and pod.unused_seconds) or pod.unused_seconds > group.idle_seconds + DOUBT_SECONDS:
            decision.remove.append(pod.name)
        elif pod.worker and not is_closed and not pod.worker.is_stopping and _is_spare(pod.worker, group):
            decision.close.append(pod.worker.name)
    leaving = [pod for pod in group.pods if pod.is_outdated]
    leaving += [] if decision.close or decision.remove else _giving_way(group, crowded_out)
    decision.retire = [pod.name for pod in leaving if pod.worker and not pod.worker.is_stopping]
    return decision


def decide(groups: Sequence[Group], jobs: Sequence[Demand], *, may_shrink: bool) -> dict[str, Decision]:
    """`may_shrink` is false while the head's view of the pool may have gaps.

    Other groups take the jobs of a group that cannot grow. It still asks for pods, which make a cluster add nodes.
    """
    plan = placement.plan(groups, jobs, hopeful=False)
    hoped = placement.plan(groups, jobs, hopeful=True) if any(group.trouble for group in groups) else plan
    return {
        group.name: _decide(group, group.deployment, groups, hoped if group.trouble else plan, may_shrink)
        for group in groups
        if group.deployment
    }
