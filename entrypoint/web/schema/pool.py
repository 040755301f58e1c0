"""The pool as a whole, which every user may see."""

from typing import Annotated

from msgspec import Meta, Struct

from entrypoint.web.schema.errand import Errand, Since


class Amount(Struct):
    used: int
    total: int


class Resources(Struct):
    cpus: Amount
    memory: Amount
    gpus: Amount


class Worker(Resources):
    name: str
    state: Annotated[str, Meta(description="idle, busy, draining or troubled.")]
    users: Annotated[dict[str, int], Meta(description="The CPUs that each user has there.")]


class UserLoad(Struct):
    """A user's tasks, and what those that run have."""

    user: str
    running: int = 0
    waiting: int = 0
    held: int = 0
    failed: Annotated[int, Meta(description="In the last 24 hours.")] = 0
    cpus: int = 0
    memory: int = 0
    gpus: int = 0


class Pool(Resources):
    workers: list[Worker]
    users: list[UserLoad]
    findings: Annotated[list[str], Meta(description="The problems that `doctor` finds from the submit node.")]


class Hours(Struct):
    """Memory is in GiB-hours."""

    cpu_used: float = 0
    cpu_requested: float = 0
    memory_used: float = 0
    memory_requested: float = 0
    gpu_used: float = 0
    gpu_requested: float = 0


class UserUsage(Hours, kw_only=True):
    user: str
    tasks: int
    steps: Annotated[list[Hours], Meta(description="The same, for each step.")]


class Usage(Struct):
    start: Annotated[float, Meta(description="Of the first step.")]
    step: int
    users: list[UserUsage]


class ShowPool(Errand[Pool]):
    """The workers, what is in use, who is waiting, and what is wrong."""

    route = "GET /api/v1/pool"


class ShowUsage(Errand[Usage]):
    """Each user's CPU, memory and GPU hours, used beside requested."""

    route = "GET /api/v1/usage"
    since: Since = "30d"
    step: Annotated[int, Meta(ge=60, le=2**31, description="In seconds. Default: a single step.")] | None = None
