"""The pool as a whole, which every user may see."""

from typing import Annotated

from msgspec import Meta, Struct

from entrypoint.web.schema.errand import Errand, Since, about


class Amount(Struct):
    used: Annotated[int, about("How much running jobs have now.")]
    total: Annotated[int, about("How much there is in all.")]


class Resources(Struct):
    cpus: Annotated[Amount, about("The CPUs.")]
    memory: Annotated[Amount, about("The memory.")]
    gpus: Annotated[Amount, about("The GPUs.")]


class Worker(Resources):
    name: Annotated[str, about("The worker's host name.")]
    state: Annotated[str, about("`idle`, `busy`, `draining` or `troubled`.")]
    users: Annotated[dict[str, int], about("How many of the worker's CPUs each user has now.")]


class UserLoad(Struct):
    """A user's tasks, and the resources that the running tasks have."""

    user: Annotated[str, about("The user's name.")]
    running: Annotated[int, about("How many of the user's tasks are running.")] = 0
    waiting: Annotated[int, about("How many of the user's tasks are waiting.")] = 0
    held: Annotated[int, about("How many of the user's tasks are held.")] = 0
    failed: Annotated[int, about("How many of the user's tasks failed in the last 24 hours.")] = 0
    cpus: Annotated[int, about("The CPUs that the running tasks have.")] = 0
    memory: Annotated[int, about("The memory that the running tasks have.")] = 0
    gpus: Annotated[int, about("The GPUs that the running tasks have.")] = 0


class Pool(Resources):
    workers: Annotated[list[Worker], about("Each worker in the pool.")]
    users: Annotated[list[UserLoad], about("What each user is running and waiting for.")]
    findings: Annotated[list[str], about("The problems that `doctor` finds from the submit node.")]


class Hours(Struct):
    """What was used and asked for, multiplied by the hours that it lasted."""

    cpu_used: Annotated[float, about("CPU-hours used.")] = 0
    cpu_requested: Annotated[float, about("CPU-hours asked for.")] = 0
    memory_used: Annotated[float, about("GiB-hours of memory used.")] = 0
    memory_requested: Annotated[float, about("GiB-hours of memory asked for.")] = 0
    gpu_used: Annotated[float, about("GPU-hours used.")] = 0
    gpu_requested: Annotated[float, about("GPU-hours asked for.")] = 0


class UserUsage(Hours, kw_only=True):
    user: Annotated[str, about("The user's name.")]
    tasks: Annotated[int, about("How many tasks the hours come from.")]
    steps: Annotated[list[Hours], about("The user's hours in each step, the oldest first.")]


class Usage(Struct):
    start: Annotated[float, about("When the first step starts.")]
    step: Annotated[int, about("The length of each step.")]
    users: Annotated[list[UserUsage], about("Each user's hours.")]


class ShowPool(Errand[Pool]):
    """Show the workers, what is in use, who is waiting, and what is wrong."""

    route = "GET /api/v1/pool"


class ShowUsage(Errand[Usage]):
    """Show the CPU, memory and GPU hours that each user has used, and has asked for."""

    route = "GET /api/v1/usage"
    since: Since = "30d"
    step: (
        Annotated[
            int,
            Meta(
                ge=60,
                le=2**31,
                description="Split the period into steps of so many seconds. By default there is one step.",
            ),
        ]
        | None
    ) = None
