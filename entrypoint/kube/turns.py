"""Which worker of a full group gives way to a job that needs another image. Values in, values out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from entrypoint.kube.state import Group, Place, User, UserImage

# A new pod costs some seconds, so a worker that has work is left alone for this long after it starts.
TURN_SECONDS = 600
SHORT_TURN_SECONDS = 60  # if the waiting job has no worker at all
GAP_SECONDS = 5  # a worker that has been idle for less may only be between two jobs
PATIENCE_SECONDS = 10  # after which one more worker is drained, if the last one's jobs run on


@dataclass(frozen=True)
class Turns:
    users: Mapping[str, User]
    # By group and image: the lowest priority value among the users who wait for such a worker.
    waiting: Mapping[tuple[str, UserImage | None], float]

    def _holders_priority(self, place: Place) -> float:
        """That of the user whom the worker serves: the first in line for it, or the last of those that it runs."""
        names = place.worker.users if place.worker else ()
        running = max((self.users.get(name, User()).priority for name in names), default=math.inf)
        return min(running, self.waiting.get((place.group.name, place.own), math.inf))

    def in_order(self, group: Group, places: Sequence[Place]) -> list[Place]:
        """The group's workers that could give way. The first is likely to be free soonest."""
        has_spare = sum(place.group is group and not place.own and place.counts for place in places) > group.minimum
        ranks = {}
        for place in places:
            worker = place.worker
            if place.group is not group or not worker or not place.room or place.used or not (place.own or has_spare):
                continue
            is_busy, is_open = worker.idle_seconds is None, worker.closed_seconds is None
            if worker.can_finish or not is_open:
                minutes = worker.busy_seconds // 60
                ranks[place] = is_busy, is_open, minutes, -self._holders_priority(place), -worker.busy_seconds
        return sorted(ranks, key=ranks.__getitem__)

    def is_due(self, place: Place, wanted: Place, user: str, places: Sequence[Place]) -> bool:
        """Whether the worker in that place should give way to the one that this user wants."""
        if not place.worker or place.own == wanted.own:
            return False
        if is_free(place):
            return True
        ours, theirs = self.users.get(user, User()).priority, self._holders_priority(place)
        in_group = [each.own for each in places if each.group is place.group and each.counts]
        if ours == theirs:  # as between one user's images
            return in_group.count(place.own) >= in_group.count(wanted.own) + 2
        owners = [own and own.user for own in in_group]
        lead = owners.count(place.own and place.own.user) - owners.count(wanted.own and wanted.own.user)
        turn = TURN_SECONDS if wanted.own in in_group else SHORT_TURN_SECONDS
        return ours < theirs and (lead >= 2 or place.worker.age >= turn)

    def is_slow(self, place: Place) -> bool:
        """Whether it was drained a while ago and is still busy, and no job would start there if it were not drained."""
        if not (worker := place.worker) or is_free(place) or (worker.closed_seconds or 0) < PATIENCE_SECONDS:
            return False
        return worker.is_full or (place.group.name, place.own) not in self.waiting


def is_free(place: Place) -> bool:
    if not (worker := place.worker) or worker.idle_seconds is None:
        return False
    return worker.closed_seconds is not None or worker.idle_seconds >= GAP_SECONDS
