"""What one cycle knows, and what it can decide to do. These are plain values."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

from entrypoint.condor import addresses, gone

T = TypeVar("T")


@dataclass(frozen=True)
class Claim:
    """A schedd's hold on one slot of a worker."""

    job: str  # the job of the shadow that uses it. For a parallel job, that is the cluster's first
    slot: str
    id: str  # ADDRESS#TIME#..., with the time at which the slot's startd started

    @property
    def address(self) -> str:
        return addresses.of_claim(self.id)

    def outlived(self, endings: Mapping[str, int]) -> bool:
        """Whether its startd is gone. `endings` maps a name, host or address to a time: older startds have ended."""
        names = [self.slot.split("@", 1)[-1], gone.of_host(self.slot)]
        names += [addresses.endpoint(self.address), addresses.identity(self.address)]
        started = int(self.id.removeprefix(self.address).split("#")[1])
        return any(endings.get(name, 0) > started for name in names)


@dataclass(frozen=True)
class QueuedJob:
    id: str
    universe: int = 5
    status: int = 2
    claims: Sequence[Claim] = ()  # while it runs
    last_claims: Sequence[Claim] = ()  # of its run before
    workers_lost: int = 0
    own_limits: str = ""  # the concurrency limits that its owner gave it, with a comma after them
    is_unfinished: bool = False
    is_past_its_lease: bool = False

    @property
    def is_running(self) -> bool:
        return self.status in (2, 6, 7)


@dataclass(frozen=True)
class Pool:
    """What the head lists."""

    addresses: Set[str] = frozenset()  # of the workers
    startds: Mapping[str, int] = field(default_factory=dict)  # when each last started, by its name
    masters: Mapping[str, int] = field(default_factory=dict)  # the same, by IP:PORT
    gone: Mapping[str, int] = field(default_factory=dict)  # when each worker was announced as gone


class Sign(Enum):
    """What a debug log can tell. The comments name each sign's subject."""

    SILENT = auto()  # a shadow's pid. It cannot reach its job's startd
    GAVE_UP = auto()  # a shadow's pid. It has stopped trying, and its job is idle again
    ENDING = auto()  # a claim of a parallel job that is being taken off its workers
    ENDED = auto()  # none. A parallel job's shadow has exited
    STALLED = auto()  # the address of a worker that the schedd has called in vain to give a claim back
    SLOT_MISSING = auto()  # none. The schedd is looking for the slots of a parallel job from before its start
    DROPPED = auto()  # none. The schedd has deleted the job's match
    CLAIM_FAILED = auto()  # a worker's identity. Sound workers fail claims too, as after a stale match
    NO_CONTACT = auto()  # a worker's identity. A claim failed because the worker did not answer


@dataclass(frozen=True)
class Heard:
    sign: Sign
    subject: str = ""
    job: str = ""


@dataclass(frozen=True)
class Release:
    claims: Set[str]


@dataclass(frozen=True)
class Requeue:
    job: str
    shadow: int


@dataclass(frozen=True)
class CountCrash:
    claim: Claim
    workers_lost: int
    own_limits: str | None = None  # if given, the job now also gets a limit that keeps it from other suspects
    hold: bool = False


@dataclass(frozen=True)
class RunAgain:
    cluster: str


@dataclass(frozen=True)
class OfferAgain:
    job: str


@dataclass(frozen=True)
class Avoid:
    addresses: Set[str]


@dataclass(frozen=True)
class RestartSchedd:
    pass


Action = Release | Requeue | CountCrash | RunAgain | OfferAgain | Avoid | RestartSchedd


@dataclass(frozen=True)
class View:
    history: Sequence[tuple[float, Heard | Action]] = ()  # each with its age in seconds, the oldest first
    since_last: float = 3  # the age of the previous cycle
    avoided: Set[str] = frozenset()  # the addresses of the workers that get no jobs
    shadows: Mapping[str, int] = field(default_factory=dict)  # their pids, by job
    queue: Sequence[QueuedJob] | None = ()  # the jobs that run, or are asked about. None if the schedd did not answer
    closed_before: Set[str] = frozenset()  # `closed`, in the previous cycle
    pool: Pool = Pool()
    has_pool: bool = False  # whether the head answered
    pods: Set[str] = frozenset()  # on the chart: the IP addresses of the pool's pods, if they were looked up
    worker_prefix: str = ""  # on the chart: how the names of its workers begin
    closed: Set[str] = frozenset()  # the probed addresses that took no connection
    pinged: Mapping[str, bool] = field(default_factory=dict)  # whether each answered

    def recent(self, kind: type[T], within: float, not_within: float = 0) -> list[T]:
        return [event for age, event in self.history if not_within <= age < within and isinstance(event, kind)]

    def heard(self, sign: Sign, within: float | None = None, not_within: float = 0) -> list[Heard]:
        """By default, since the previous cycle."""
        return [each for each in self.recent(Heard, within or self.since_last, not_within) if each.sign == sign]
