"""What the autoscaler knows in one round, as values."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from condorbox.rules.images import Image


class Room(Protocol):
    """What is free on one worker. A deep copy is another such worker."""

    def take(self, job: "Demand") -> bool: ...


@dataclass(frozen=True)
class UserImage:
    """One user's image. Its workers run only that user's jobs."""

    user: str
    image: Image


@dataclass(frozen=True, eq=False)
class Demand:
    """Idle jobs with the same requirements."""

    ad: object
    nodes: int = 1
    count: int = 1
    own: UserImage | None = None
    user: str = ""
    cpus: int = 1  # of each node
    gpus: int = 0


@dataclass(frozen=True)
class User:
    priority: float = 0  # HTCondor's: lower for one who has had less of the pool, given their weight
    cpus_left: float = math.inf  # under their cap, beside their running jobs
    gpus_left: float = math.inf


@dataclass(frozen=True)
class Deployment:
    replicas: int
    settled: bool  # its status is current, and no rollout is under way
    trouble: str = ""  # why it cannot make a pod


@dataclass(frozen=True)
class Worker:
    name: str
    room: Room
    idle_seconds: float | None  # None while any of it is claimed
    closed_seconds: float | None = None  # since we drained it
    is_stopping: bool = False
    users: frozenset[str] = frozenset()  # whose jobs it runs
    busy_seconds: float = 0  # for how long the oldest of them has run
    is_full: bool = False
    can_finish: bool = True  # whether a drain would let those jobs finish
    # The rest is what Kubernetes says of its pod.
    age: float = 0
    is_ready: bool = True
    deletion_cost: int = 0


@dataclass(frozen=True)
class ImagePod:
    """A pod on a user's image."""

    name: str
    own: UserImage
    worker: Worker | None = None  # None until the head lists it
    unused_seconds: float = 0  # since a queue had a job on it, whatever it says itself
    is_failing: bool = False  # to pull or start that image
    is_outdated: bool = False  # the group has changed since


@dataclass(frozen=True)
class Group:
    name: str
    minimum: int
    maximum: int
    idle_seconds: int
    cost: tuple[int, ...]  # GPUs first
    new_room: Room
    workers: Sequence[Worker]  # on the group's own image
    deployment: Deployment | None  # None for a group of fixed size
    trouble: str = ""  # why it cannot grow
    pods: Sequence[ImagePod] = ()
    room_on: Callable[[UserImage], Room | None] = lambda _: None  # a new worker's on that image, if it is allowed


@dataclass(frozen=True, eq=False)
class Place:
    """A pod of a group that there is, or that jobs are waiting for."""

    group: Group
    own: UserImage | None  # None on the group's own image
    name: str | None  # None if it is yet to start
    room: Room | None  # None if it takes no job
    worker: Worker | None = None
    used: bool = False  # by a waiting job
    counts: bool = True  # toward the group's maximum
    gives_way: bool = False  # it is to take no more jobs, and to go when it has none
    must_wait: bool = False  # for one that gives way, before it can start
