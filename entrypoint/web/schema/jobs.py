"""Jobs: to start them, to look at them, and to end them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from condorbox.jobs import values
from condorbox.rules import parsing
from entrypoint.web.schema.errand import END, Done, Errand, JobId, Since, Stream, Text, about

State = Literal["waiting", "running", "held", "succeeded", "failed", "cancelled"]
StateFilter = Annotated[
    Literal[State, "active", "troubled"],
    about("Only jobs with a task in this state. `active` is waiting or running, and `troubled` is failed or held."),
]
StreamName = Literal["output", "error"]
Item = Annotated[str, Meta(pattern="^[^\\x00]*$", min_length=1, max_length=values.LONGEST_ITEM)]
Items = Annotated[
    list[Item],
    Meta(
        min_length=1,
        max_length=values.MOST_TASKS,
        description="The job gets a task for each item. In the command, {} stands for the item.",
    ),
]
Key = Annotated[
    str,
    Meta(
        pattern=f"^[A-Za-z0-9]{{16,64}}{END}",
        description="16 to 64 random letters and digits. A second request with the same key queues no second job.",
    ),
]
Variables = dict[Annotated[str, Meta(pattern=f"^{values.VARIABLE}{END}", max_length=1000)], Text]


class Job(Struct, kw_only=True):
    id: Annotated[str, about("The job's id, such as 12.")]
    user: Annotated[str, about("The user who submitted the job.")]
    name: Annotated[
        str | None, about("The job's name. Null for another user's job, since a name may show the command.")
    ]
    submitted: Annotated[int, about("When the job was submitted.")]
    tasks: Annotated[dict[str, int], about("How many of the job's tasks are in each state.")]
    seconds: Annotated[float, about("The longest run time of any task.")]
    peak_memory: Annotated[int | None, about("The most memory that any task has used. Null if it is not known.")]
    busy_cpus: Annotated[float | None, about("How many CPUs the busiest task kept busy, on average.")]
    cpus: Annotated[int, about("The most CPUs that any task asked for.")]
    memory: Annotated[int | None, about("The most memory that any task asked for. Null if none asked.")]


class Task(Struct):
    id: Annotated[str, about("The task's id, such as 12.3.")]
    user: Annotated[str, about("The user who submitted the job.")]
    item: Annotated[str | None, about("The task's item. Null if the job has no list of items.")]
    state: Annotated[State, about("The task's state.")]
    exit_code: Annotated[int | None, about("The command's exit code. Null if it has not exited.")]
    signal: Annotated[str | None, about("The signal that killed the command, if one did.")]
    reason: Annotated[str | None, about("Why the task waits, is held or was stopped, if that is known.")]
    starts: Annotated[int, about("How many times the task has started.")]
    seconds: Annotated[float, about("How long the task has run.")]
    cpu_seconds: Annotated[float, about("How much CPU time the task has used.")]
    peak_memory: Annotated[int | None, about("The most memory that the task has used. Null if it is not known.")]
    output: Annotated[str | None, about("The path of the file with the task's stdout, if there is one.")]
    error: Annotated[str | None, about("The path of the file with the task's stderr, if there is one.")]


class Failure(Struct):
    task: Annotated[Task, about("The task that failed or is held.")]
    last_lines: Annotated[list[str], about("The last lines of the task's stderr.")]
    retry: Annotated[str | None, about("The option that a retry needs, if any. Null if the task cannot be retried.")]


class Requested(Struct):
    folder: Annotated[str, about("The folder that the job runs in.")]
    words: Annotated[list[str], about("The options that the job was submitted with, and then its command.")]


class Use(Struct):
    """What one task used, beside what it asked for."""

    task: Annotated[int, about("The task's number within its job.")]
    busy_cpus: Annotated[float | None, about("How many CPUs the task kept busy, on average. Null in its first second.")]
    cpus: Annotated[int, about("How many CPUs the task asked for, on all of its nodes.")]
    peak_memory: Annotated[int | None, about("The most memory that the task has used. Null if it is not known.")]
    memory: Annotated[int | None, about("How much memory the task asked for. Null if it did not ask.")]


class JobList(Struct):
    jobs: Annotated[list[Job], about("One page of jobs, the newest first.")]
    next: Annotated[int | None, about("The value of `before` for the next page. Null on the last page.")]
    waiting: Annotated[dict[str, str], about("Why the first few of your waiting jobs wait, by job id.")]


class JobDetail(Job, kw_only=True):
    request: Annotated[Requested | None, about("What was submitted. Null for a job from a submit file.")]
    is_notebook: Annotated[bool, about("Whether the job is a notebook.")]
    why_it_waits: Annotated[str | None, about("Why the first waiting task has not started.")]
    advice: Annotated[list[str], about("Hints for a job that asked for far more than it used.")]
    failures: Annotated[list[Failure], about("Up to ten failed or held tasks, with some of each kind of failure.")]
    use: Annotated[list[Use], about("What up to 100 tasks used. They are spread over the tasks that have started.")]
    task_list: Annotated[list[Task], about("One page of the job's tasks.")]
    next: Annotated[int | None, about("The value of `skip` for the next page. Null on the last page.")]


class Queued(Struct):
    id: Annotated[str | None, about("The job's id. Null for a dry run.")]
    notes: Annotated[list[str], about("Messages to show to the user.")]
    description: Annotated[str | None, about("For a dry run: HTCondor's submit description.")] = None


class Tail(Struct):
    text: str
    is_cut: bool  # it has written more before that


class Event(Struct, omit_defaults=True):
    """One line of a job's events. It has one of these fields, and the last line has `end`."""

    output: Annotated[bytes | None, about("A piece of the job's stdout, in base64.")] = None
    error: Annotated[bytes | None, about("A piece of the job's stderr, in base64.")] = None
    restarted: Annotated[str | None, about("The id of a task that has started again.")] = None
    note: Annotated[str | None, about("A message to show to the user.")] = None
    job: Annotated[Job | None, about("The job's progress.")] = None
    task: Annotated[Task | None, about("A task that has not succeeded.")] = None
    failure: Annotated[Failure | None, about("A task's failure.")] = None
    problem: Annotated[str | None, about("On the last line: why the pool could not follow the job.")] = None
    end: Annotated[bool, about("True on the last line.")] = False


class Needs(Errand[Queued], kw_only=True):
    """What each task gets."""

    cpus: Annotated[int, Meta(ge=1, le=parsing.MAX_CPUS, description="CPUs for each task.")] | None = None
    memory: Annotated[int, Meta(ge=1, le=64 * 1024**2, description="Memory for each task, in MiB.")] | None = None
    gpus: Annotated[int, Meta(ge=0, le=1024, description="GPUs for each task.")] | None = None
    time: Annotated[int, Meta(ge=1, le=values.YEAR, description="The most seconds that a task may run.")] | None = None
    image: Annotated[Text | None, about("Run on a worker that has this image.")] = None
    arch: Annotated[
        Literal["amd64", "arm64", "any"] | None,
        about("The workers' architecture. By default it is that of the submit node."),
    ] = None
    env: Annotated[Variables | None, about("Environment variables for each task, by name.")] = None


class ListJobs(Errand[JobList]):
    """List the jobs that are in the queue or have ended lately, the newest first."""

    route = "GET /api/v1/jobs"
    since: Since = "7d"
    all_users: Annotated[bool, about("List every user's jobs, not only yours.")] = False
    state: StateFilter | None = None
    name: Annotated[str, Meta(max_length=100, description="Only your jobs whose name contains this text.")] = ""
    before: Annotated[int, Meta(ge=0, le=2**31, description="Only jobs with a lower id than this.")] | None = None
    limit: Annotated[int, Meta(ge=1, le=1000, description="The most jobs on one page.")] = 50


class SubmitJob(Needs, kw_only=True):
    """Queue a command."""

    route = "POST /api/v1/jobs"
    largest_body = values.LARGEST_LIST + 1024**2
    command: Annotated[list[Text], Meta(min_length=1, max_length=50_000, description="The program and its arguments.")]
    folder: Annotated[Text, about("Where the job runs: a shared folder, or a path from your home.")] = "~"
    items: Items | None = None
    name: (
        Annotated[
            str, Meta(pattern="^[^\\x00]*$", min_length=1, max_length=100, description="The job's name in lists.")
        ]
        | None
    ) = None
    nodes: Annotated[int, Meta(ge=1, le=1024, description="How many nodes a parallel job runs across.")] | None = None
    launcher: Annotated[Literal["mpi", "torch"] | None, about("Start the command under MPI or torchrun.")] = None
    has_stdin: Annotated[bool, about("The job waits for input, which you send with a PUT to its `stdin`.")] = False
    dry_run: Annotated[bool, about("Queue nothing, and answer with HTCondor's submit description.")] = False
    key: Key | None = None


class ShowJob(Errand[JobDetail]):
    """Show one of your jobs, with a page of its tasks. Failed and held tasks come first, then running tasks."""

    route = "GET /api/v1/jobs/{id}"
    id: JobId
    skip: Annotated[int, Meta(ge=0, le=2**31, description="How many tasks to leave out at the start.")] = 0
    limit: Annotated[int, Meta(ge=0, le=10_000, description="The most tasks on one page.")] = 100


class ReadOutput(Stream):
    """Read what your job has printed so far, one task after the other."""

    route = "GET /api/v1/jobs/{id}/output"
    content_type = "text/plain; charset=utf-8"
    id: JobId
    stream: Annotated[StreamName, about("`output` for the job's stdout, or `error` for its stderr.")] = "output"


class ReadTail(Errand[Tail]):
    """The last 64 KiB that one task has written. For a whole job, that is its first task."""

    id: JobId
    stream: StreamName = "output"


class Watch(Stream):
    """Follow your job to its end. Each line is an Event or is empty. If no Event has `end`, the connection broke."""

    route = "GET /api/v1/jobs/{id}/events"
    content_type = "application/x-ndjson"
    heartbeat = b"\n"
    id: JobId
    output: Annotated[
        bool, about("Send the job's stdout. With neither `output` nor `error`, you get the job's progress.")
    ] = False
    error: Annotated[bool, about("Send the job's stderr.")] = False


class Feed(Errand[Done]):
    """Pass the request's body to the stdin of a job that was submitted with `has_stdin`."""

    route = "PUT /api/v1/jobs/{id}/stdin"
    takes_data = True
    largest_body = None
    id: JobId


class CancelJob(Errand[Done]):
    """End your job, or one task of it."""

    route = "POST /api/v1/jobs/{id}/cancel"
    id: JobId


class RetryJob(Needs, kw_only=True):
    """Run your job's failed and held tasks again. A field that you leave out keeps its value."""

    route = "POST /api/v1/jobs/{id}/retry"
    id: JobId
