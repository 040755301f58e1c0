"""What to do to each group. Values in, values out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from entrypoint.kube import placement
from entrypoint.kube.state import Demand, Deployment, Group, Place, User, UserImage, Worker

# A pod on a user's image goes this long after it should have been idle, even if it says that it is not.
DOUBT_SECONDS = 120


@dataclass
class Decision:
    replicas: int
    close: list[str] = field(default_factory=list)  # workers to drain, if they are still idle
    give_way: list[str] = field(default_factory=list)  # workers to drain once their jobs have ended
    reopen: list[str] = field(default_factory=list)
    is_wanted: bool = field(default=True, compare=False)  # whether the Deployment's pods should start at all
    start: list[UserImage] = field(default_factory=list)
    retire: list[str] = field(default_factory=list)  # pods that are to take no more jobs, and end with their last
    remove: list[str] = field(default_factory=list)


def _is_spare(worker: Worker, group: Group) -> bool:
    return worker.idle_seconds is not None and worker.idle_seconds >= group.idle_seconds


def _only_these_would_go(leaving: Sequence[Worker], kept: Sequence[Worker]) -> bool:
    """A Deployment that shrinks first loses the pods that are not ready, then those with the lowest deletion cost."""
    yet_to_join = (False, 0)
    last_to_go = max([yet_to_join, *((worker.is_ready, worker.deletion_cost) for worker in leaving)])
    # A drained worker can fail its readiness probe at any moment.
    return all((each.is_ready and each.closed_seconds is None, each.deletion_cost) > last_to_go for each in kept)


def _replicas(group: Group, deployment: Deployment, places: Sequence[Place], may_shrink: bool) -> Decision:
    unused = [place.worker for place in places if place.worker and not place.used]
    leaving = [worker for worker in unused if worker.closed_seconds is not None and worker.idle_seconds is not None]
    spare = [worker for worker in unused if worker.closed_seconds is None and _is_spare(worker, group)]
    kept = [worker for worker in group.workers if all(worker is not each for each in leaving)]
    starting = sum(place.name is None and not place.must_wait for place in places)
    # The head goes on listing a worker for a while after its pod has been removed.
    staying = min(deployment.replicas, len(kept) - len(spare))
    size = max(group.minimum, min(group.maximum - _counted(group), staying + starting))
    is_wanted = bool(size or kept)
    if size >= deployment.replicas or not may_shrink:
        # Drained workers that the minimum, or a job yet to come, would have to wait behind.
        reopen = [worker.name for worker in leaving] if size >= deployment.replicas > len(kept) else []
        return Decision(max(size, deployment.replicas), reopen=reopen, is_wanted=is_wanted)

    close = [worker.name for worker in spare[: max(0, len(kept) - size)]]
    safe = not close and (deployment.settled or not kept) and _only_these_would_go(leaving, kept)
    replicas = min(deployment.replicas, max(size, len(kept))) if safe else deployment.replicas
    return Decision(replicas, close, is_wanted=is_wanted)


def _counted(group: Group) -> int:
    return sum(not pod.is_failing for pod in group.pods)


def _decide(group: Group, deployment: Deployment, plan: Sequence[Place], may_shrink: bool) -> Decision:
    places = [place for place in plan if place.group is group]
    decision = _replicas(group, deployment, [place for place in places if not place.own], may_shrink)
    new = [place.own for place in places if place.own and place.name is None and not place.must_wait]
    decision.start = new[: max(0, group.maximum - decision.replicas - _counted(group))]
    for place in places:
        if not (worker := place.worker):
            continue
        if worker.closed_seconds is None:
            decision.give_way += [worker.name] if place.gives_way and may_shrink else []
        elif place.used or (worker.idle_seconds is None and not place.gives_way):
            decision.reopen.append(worker.name)

    wanted = {place.name for place in places if place.used}
    for pod in (pod for pod in group.pods if may_shrink and pod.name not in wanted):
        worker = pod.worker
        is_done = not worker or (worker.closed_seconds is not None and worker.idle_seconds is not None)
        if (is_done and pod.unused_seconds) or pod.unused_seconds > group.idle_seconds + DOUBT_SECONDS:
            decision.remove.append(pod.name)
        elif worker and not is_done and not worker.is_stopping and _is_spare(worker, group):
            decision.close.append(worker.name)
    decision.give_way = [name for name in decision.give_way if name not in decision.close]
    decision.retire = [pod.name for pod in group.pods if pod.is_outdated and pod.worker and not pod.worker.is_stopping]
    return decision


def decide(
    groups: Sequence[Group], jobs: Sequence[Demand], users: Mapping[str, User], *, may_shrink: bool
) -> dict[str, Decision]:
    """`may_shrink` is false while the head's view of the pool may have gaps.

    Other groups take the jobs of a group that cannot grow. It still asks for pods, which make a cluster add nodes.
    """
    plan = placement.plan(groups, jobs, users, hopeful=False)
    hoped = placement.plan(groups, jobs, users, hopeful=True) if any(group.trouble for group in groups) else plan
    return {
        group.name: _decide(group, group.deployment, hoped if group.trouble else plan, may_shrink)
        for group in groups
        if group.deployment
    }
