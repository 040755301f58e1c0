"""Where the idle jobs would run: on a worker that there is, or else on a new one of the cheapest group that fits."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

from entrypoint.kube.state import Demand, Group, Place, User, UserImage
from entrypoint.kube.turns import Turns, is_free


def _present(group: Group, *, hopeful: bool) -> Iterator[Place]:
    for worker in group.workers:
        yield Place(group, None, worker.name, worker.room, worker)
    for pod in group.pods:
        if pod.worker:
            room = None if pod.worker.is_stopping else pod.worker.room
        else:
            room = group.room_on(pod.own) if hopeful or not group.trouble else None
        yield Place(group, pod.own, pod.name, None if pod.is_outdated else room, pod.worker, counts=not pod.is_failing)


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


def _size(group: Group, places: Sequence[Place]) -> int:
    return sum(place.group is group and place.counts for place in places)


def _give_way(place: Place, places: list[Place], *, counts: bool = False) -> None:
    places[places.index(place)] = replace(place, room=None, gives_way=True, counts=counts)


class _Planner:
    def __init__(self, groups: Sequence[Group], jobs: Sequence[Demand], users: Mapping[str, User], hopeful: bool):
        self.users, self.hopeful = defaultdict(User, users), hopeful
        present = (place for group in groups for place in _present(group, hopeful=hopeful))
        # A pod that is starting or drained is the last resort.
        self.places = sorted(present, key=lambda place: not place.worker or place.worker.closed_seconds is not None)
        self.pods = [pod for group in groups for pod in group.pods]
        usable = [
            group for group in groups if group.maximum and (hopeful or group.workers or group.pods or not group.trouble)
        ]
        self.offers = {job: _new_places(job, usable) for job in jobs if self._is_within_caps(job)}

        waiting: dict[tuple[str, UserImage | None], float] = defaultdict(lambda: math.inf)
        for job, offers in self.offers.items():
            for offer in offers if job.nodes <= sum(each.group.maximum for each in offers) else ():
                key = offer.group.name, offer.own
                waiting[key] = min(waiting[key], self.users[job.user].priority)
        self.turns = Turns(users, dict(waiting))
        # Each is a user and a group in which a worker for their jobs is on its way, or idle.
        self.served = {(pod.own.user, group.name) for group in groups for pod in group.pods if not pod.worker}

    def _is_within_caps(self, job: Demand) -> bool:
        user = self.users[job.user]
        return job.nodes * job.cpus <= user.cpus_left and job.nodes * job.gpus <= user.gpus_left

    def _may_start(self, offer: Place, places: Sequence[Place]) -> bool:
        """An image gets one pod until that has shown that it runs, and none while a pod of its user's fails."""
        if offer.group.trouble and not self.hopeful:
            return False
        if not (own := offer.own):
            return True
        failing = {pod.own for pod in self.pods if pod.is_failing}
        if any(pod.own == own and pod.worker for pod in self.pods):
            return own not in failing
        is_tried = any(place.group is offer.group and place.own == own for place in places)
        return not is_tried and all(each.user != own.user for each in failing)

    def _make_room(self, job: Demand, offer: Place, places: list[Place]) -> bool:
        """Busy workers give way to a user one at a time, so jobs that fit but do not start cannot empty a group."""
        for place in self.turns.in_order(offer.group, places) if offer.group.deployment else ():
            if not self.turns.is_due(place, offer, job.user, places):
                continue
            if self.turns.is_slow(place):
                _give_way(place, places, counts=True)
            elif is_free(place) or (job.user, offer.group.name) not in self.served:
                _give_way(place, places)
                return True
        return False

    def _place_node(self, job: Demand, places: list[Place], full: set[int]) -> Place | None:
        """`full` has the indexes of the places that are known not to fit it."""
        names = {offer.group.name for offer in self.offers[job]}
        for index, place in enumerate(places):
            if index not in full and place.group.name in names and (taken := _with(job, place)):
                places[index] = taken
                return taken
            full.add(index)
        offers = [offer for offer in self.offers[job] if self._may_start(offer, places)]
        with_space = (offer for offer in offers if _size(offer.group, places) < offer.group.maximum)
        given_room = (replace(offer, must_wait=True) for offer in offers if self._make_room(job, offer, places))
        if (new := next(with_space, None) or next(given_room, None)) and (taken := _with(job, new)):
            places.append(taken)
            return taken
        return None

    def place(self, job: Demand) -> Iterator[None]:
        """Place one of these jobs at each step, until no more fit. A parallel job gets all its nodes or none."""
        full: set[int] = set()
        for _ in range(job.count):
            if not self._is_within_caps(job):
                return
            trial, taken = list(self.places) if job.nodes > 1 else self.places, []
            for _ in range(job.nodes):
                if not (place := self._place_node(job, trial, full)):
                    return
                taken.append(place)
            self.places, user = trial, self.users[job.user]
            self.users[job.user] = User(
                user.priority, user.cpus_left - job.nodes * job.cpus, user.gpus_left - job.nodes * job.gpus
            )
            unclaimed = (place for place in taken if not place.worker or place.worker.idle_seconds is not None)
            self.served |= {(job.user, place.group.name) for place in unclaimed}
            yield


def plan(groups: Sequence[Group], jobs: Sequence[Demand], users: Mapping[str, User], *, hopeful: bool) -> list[Place]:
    """`hopeful` takes it that every group can grow.

    The user who has had least chooses first, and among equals the image with the fewest workers.
    """
    planner = _Planner(sorted(groups, key=lambda group: group.cost), jobs, users, hopeful)
    for group in groups:  # one is above its maximum if that was lowered, or if a pod that was failing has started
        while _size(group, planner.places) > group.maximum and (found := planner.turns.in_order(group, planner.places)):
            _give_way(found[0], planner.places)
    waiting = defaultdict(list)
    for job in planner.offers:
        waiting[planner.users[job.user].priority, job.own].append(planner.place(job))
    while waiting:
        sizes = Counter(place.own for place in planner.places if place.room)
        first = min(waiting, key=lambda key: (key[0], sizes[key[1]]))
        if next(waiting[first][0], "done"):
            del waiting[first][0]
        if not waiting[first]:
            del waiting[first]
    return planner.places
