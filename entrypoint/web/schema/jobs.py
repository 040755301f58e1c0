"""Jobs: to start them, to look at them, and to end them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from condorbox.jobs import values
from condorbox.rules import parsing
from entrypoint.web.schema.errand import END, Done, Errand, JobId, Since, Stream, Text

State = Literal["waiting", "running", "held", "succeeded", "failed", "cancelled"]
StreamName = Literal["output", "error"]
Item = Annotated[str, Meta(pattern="^[^\\x00]*$", min_length=1, max_length=values.LONGEST_ITEM)]
Items = Annotated[list[Item], Meta(min_length=1, max_length=values.MOST_TASKS, description="A task for each, as {}.")]
Key = Annotated[str, Meta(pattern=f"^[A-Za-z0-9]{{16,64}}{END}", description="Random. A repeat finds the same job.")]
Variables = dict[Annotated[str, Meta(pattern=f"^{values.VARIABLE}{END}", max_length=1000)], Text]


class Job(Struct, kw_only=True):
    id: str
    user: str
    name: Annotated[str | None, Meta(description="Null for another user's job, since it may show the command.")]
    submitted: int
    tasks: Annotated[dict[str, int], Meta(description="How many are in each state.")]
    seconds: Annotated[float, Meta(description="This and the rest are the most of any task.")]
    peak_memory: int | None
    busy_cpus: float | None
    cpus: int
    memory: Annotated[int | None, Meta(description="Null if nobody chose it.")]


class Task(Struct):
    id: str
    user: str
    item: str | None
    state: State
    exit_code: int | None
    signal: str | None
    reason: str | None
    starts: int
    seconds: float
    cpu_seconds: float
    peak_memory: int | None
    output: str | None
    error: str | None


class Failure(Struct):
    task: Task
    last_lines: Annotated[list[str], Meta(description="Of its stderr.")]
    retry: Annotated[str | None, Meta(description="The option that a retry needs. Null if it cannot be retried.")]


class Requested(Struct):
    folder: str
    words: Annotated[list[str], Meta(description="The options, and then the command.")]


class Use(Struct):
    """What one task used, beside what it asked for."""

    task: int
    busy_cpus: float | None
    cpus: int
    peak_memory: int | None
    memory: Annotated[int | None, Meta(description="Null if nobody chose it.")]


class JobList(Struct):
    jobs: list[Job]
    next: Annotated[int | None, Meta(description="The value of `before` for the next page, if there is one.")]
    waiting: Annotated[dict[str, str], Meta(description="By id: why the first few of your jobs wait.")]


class JobDetail(Job, kw_only=True):
    request: Annotated[Requested | None, Meta(description="Null for a job from a submit file.")]
    is_notebook: bool
    why_it_waits: str | None
    advice: list[str]
    failures: Annotated[list[Failure], Meta(description="Up to ten, some of each kind.")]
    use: Annotated[list[Use], Meta(description="Of up to 100 tasks, spread over those that have started.")]
    task_list: list[Task]
    next: Annotated[int | None, Meta(description="The value of `skip` for the next page, if there is one.")]


class Queued(Struct):
    id: Annotated[str | None, Meta(description="Null for a dry run.")]
    notes: list[str]
    description: Annotated[str | None, Meta(description="For a dry run: HTCondor's submit description.")] = None


class Tail(Struct):
    text: str
    is_cut: bool  # it has written more before that


class Event(Struct, omit_defaults=True):
    """One line of a job's events. It has one of these fields, and the last line has `end`."""

    output: bytes | None = None
    error: bytes | None = None
    restarted: str | None = None
    note: str | None = None
    job: Job | None = None
    task: Task | None = None
    failure: Failure | None = None
    problem: str | None = None
    end: bool = False


class Needs(Errand[Queued], kw_only=True):
    """What each task gets."""

    cpus: Annotated[int, Meta(ge=1, le=parsing.MAX_CPUS)] | None = None
    memory: Annotated[int, Meta(ge=1, le=64 * 1024**2, description="In MiB.")] | None = None
    gpus: Annotated[int, Meta(ge=0, le=1024)] | None = None
    time: Annotated[int, Meta(ge=1, le=values.YEAR, description="In seconds.")] | None = None
    image: Text | None = None
    arch: Annotated[Literal["amd64", "arm64", "any"] | None, Meta(description="By default the submit node's.")] = None
    env: Variables | None = None


class ListJobs(Errand[JobList]):
    """Jobs that are in the queue or have ended lately, the newest first."""

    route = "GET /api/v1/jobs"
    since: Since = "7d"
    all_users: bool = False
    state: Annotated[State | Literal["active", "troubled"] | None, Meta(description="Of at least one task.")] = None
    name: Annotated[str, Meta(max_length=100, description="A part of the name of one of your jobs.")] = ""
    before: Annotated[int, Meta(ge=0, le=2**31, description="Only jobs with a lower id.")] | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50


class SubmitJob(Needs, kw_only=True):
    """Queue a command."""

    route = "POST /api/v1/jobs"
    largest_body = values.LARGEST_LIST + 1024**2
    command: Annotated[list[Text], Meta(min_length=1, max_length=50_000)]
    folder: Annotated[Text, Meta(description="Where it runs: a shared folder, or a path from your home.")] = "~"
    items: Items | None = None
    name: Annotated[str, Meta(pattern="^[^\\x00]*$", min_length=1, max_length=100)] | None = None
    nodes: Annotated[int, Meta(ge=1, le=1024)] | None = None
    launcher: Literal["mpi", "torch"] | None = None
    has_stdin: Annotated[bool, Meta(description="It waits for what you put to its stdin.")] = False
    dry_run: bool = False
    key: Key | None = None


class ShowJob(Errand[JobDetail]):
    """One of your jobs, with a page of its tasks. Those that failed or are held come first, then those that run."""

    route = "GET /api/v1/jobs/{id}"
    id: JobId
    skip: Annotated[int, Meta(ge=0, le=2**31)] = 0
    limit: Annotated[int, Meta(ge=0, le=10_000)] = 100


class ReadOutput(Stream):
    """What your job has written so far, one task after the other."""

    route = "GET /api/v1/jobs/{id}/output"
    content_type = "text/plain; charset=utf-8"
    id: JobId
    stream: StreamName = "output"


class ReadTail(Errand[Tail]):
    """The last 64 KiB that one task has written. For a whole job, that is its first task."""

    id: JobId
    stream: StreamName = "output"


class Watch(Stream):
    """Follow your job until it ends. Each line is an Event, or is empty. Without an end, the connection was lost."""

    route = "GET /api/v1/jobs/{id}/events"
    content_type = "application/x-ndjson"
    heartbeat = b"\n"
    id: JobId
    output: Annotated[bool, Meta(description="With neither this nor `error`, you get its progress.")] = False
    error: bool = False


class Feed(Errand[Done]):
    """Pass the body to the stdin of a job that has `has_stdin`."""

    route = "PUT /api/v1/jobs/{id}/stdin"
    takes_data = True
    largest_body = None
    id: JobId


class CancelJob(Errand[Done]):
    """End your job, or one task of it."""

    route = "POST /api/v1/jobs/{id}/cancel"
    id: JobId


class RetryJob(Needs, kw_only=True):
    """Run your job's failed and held tasks again. What you leave out stays as it was."""

    route = "POST /api/v1/jobs/{id}/retry"
    id: JobId
