"""Where the idle jobs would run: on a worker that there is, or else on a new one of the cheapest group that fits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace

from entrypoint.kube.state import Demand, Group, Room, UserImage


@dataclass(frozen=True)
class Place:
    group: Group
    own: UserImage | None  # None on the group's own image
    name: str | None  # None if it is yet to start
    room: Room | None  # None if it takes no job, and only counts toward the maximum
    used: bool = False


@dataclass
class Plan:
    places: list[Place]
    # By group: the images, or None for its own, of the jobs that only its maximum keeps waiting.
    crowded_out: dict[str, set[UserImage | None]] = field(default_factory=lambda: defaultdict(set))


def _present(group: Group, *, hopeful: bool) -> Iterator[tuple[bool, Place]]:
    """Each place, and whether to use it only as a last resort."""
    for worker in group.workers:
        yield worker.closed_seconds is not None, Place(group, None, worker.name, worker.room)
    for pod in group.pods:
        if pod.worker:
            room = None if pod.worker.is_stopping or pod.worker.closed_seconds is not None else pod.worker.room
        else:
            room = group.room_on(pod.own) if hopeful or not group.trouble else None
        yield not pod.worker, Place(group, pod.own, pod.name, None if pod.is_outdated else room)


def _new_places(job: Demand, groups: Sequence[Group]) -> list[Place]:
    """A new worker in each group that could run the job. A job that needs no GPU waits for a CPU worker."""
    found = []
    for group in groups:
        offers = [Place(group, None, None, group.new_room)]
        offers += [Place(group, job.own, None, group.room_on(job.own))] if job.own else []
        found += [place for place in offers if _with(job, place)][:1]
    return [place for place in found if not place.group.cost[0]] or found


def _with(job: Demand, place: Place) -> Place | None:
    room = deepcopy(place.room)
    return replace(place, room=room, used=True) if room and place.own in (None, job.own) and room.take(job) else None


def _place(job: Demand, plan: Plan, groups: Sequence[Group], *, hopeful: bool) -> Iterator[None]:
    """Place one of these jobs at each step, until no more fit. A parallel job gets all its nodes or none."""
    offers = _new_places(job, [g for g in groups if g.maximum and (hopeful or g.workers or g.pods or not g.trouble)])
    names, full = {offer.group.name for offer in offers}, set()

    def place_node(places: list[Place]) -> bool:
        for index, place in enumerate(places):
            if index not in full and place.group.name in names and (taken := _with(job, place)):
                places[index] = taken
                return True
            full.add(index)
        for offer in offers:
            has_space = sum(place.group is offer.group for place in places) < offer.group.maximum
            if has_space and (hopeful or not offer.group.trouble) and (taken := _with(job, offer)):
                places.append(taken)
                return True
        return False

    for _ in range(job.count):
        trial = list(plan.places)
        if not all(place_node(trial) for _ in range(job.nodes)):
            for offer in offers if job.nodes == 1 else ():
                plan.crowded_out[offer.group.name].add(offer.own)
            return
        plan.places = trial
        yield


def plan(groups: Sequence[Group], jobs: Sequence[Demand], *, hopeful: bool) -> Plan:
    """`hopeful` takes it that every group can grow. The image with the fewest workers always chooses next."""
    groups = sorted(groups, key=lambda group: group.cost)
    present = sorted((each for group in groups for each in _present(group, hopeful=hopeful)), key=lambda each: each[0])
    result = Plan([place for _, place in present])
    waiting = defaultdict(list)
    for job in jobs:
        waiting[job.own].append(_place(job, result, groups, hopeful=hopeful))
    while waiting:
        sizes = Counter(place.own for place in result.places if place.room)
        own = min(waiting, key=sizes.__getitem__)
        if next(waiting[own][0], "done"):
            del waiting[own][0]
        if not waiting[own]:
            del waiting[own]
    return result
