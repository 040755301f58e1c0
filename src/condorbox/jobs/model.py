"""What a job command asks the queue, and what it gets back. Sizes are MiB, and times are seconds."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from condorbox.rules.layout import RUNTIME

WAITING, RUNNING, HELD, SUCCEEDED, FAILED, CANCELLED = "waiting", "running", "held", "succeeded", "failed", "cancelled"
STATES = (SUCCEEDED, FAILED, HELD, CANCELLED, RUNNING, WAITING)
ACTIVE, TROUBLED = (WAITING, RUNNING), (FAILED, HELD)
STDOUT, STDERR = "output", "error"
NOTEBOOK = f"{RUNTIME}/libexec/notebook"  # the program of a job that is a notebook
STARTING, READY, ENDED = "starting", "ready", "ended"  # a notebook's states, after WAITING
IDLE = 3600  # after which a notebook ends, by default
AWAITS_ADMIN = "so it waits for the admin's condorbox release"  # the end of a restored job's reason


class Needs(NamedTuple):
    """What each task gets. None is the default, or in a retry what the job had."""

    cpus: int | None = None
    memory: int | None = None
    gpus: int | None = None
    time: int | None = None
    image: str | None = None
    env: dict[str, str] | None = None
    arch: str | None = None


class Environment(NamedTuple):
    """A virtualenv or conda environment that the caller has activated."""

    variable: str  # which names it
    folder: str
    is_shared: bool  # with the submit node
    is_incidental: bool  # it was not activated for the job's sake
    has_the_program: bool


class Caller(NamedTuple):
    """What a shell gives a command that it starts. Paths are as the submit node has them."""

    folder: str
    umask: int
    limits: dict[str, int]  # soft ones, by their names in the resource module
    variables: dict[str, str]
    environments: list[Environment]


# Questions. `job` is what was typed for JOB, such as 12 or 12.3.


class Submit(NamedTuple):
    command: list[str]
    needs: Needs
    caller: Caller
    items: list[str] | None = None
    name: str | None = None
    nodes: int | None = None
    launcher: str | None = None  # mpi or torch
    has_stdin: bool = False  # which a Feed will bring
    dry_run: bool = False
    follow: bool = False  # go on as for a Read of both streams
    key: str | None = None  # random. A repeat with the same key finds the job, and queues no other


class Feed(NamedTuple):
    """Pass the data that follows to a job's stdin."""

    job: str


class Read(NamedTuple):
    job: str
    streams: list[str]
    follow: bool


class Wait(NamedTuple):
    job: str


class Cancel(NamedTuple):
    job: str


class Retry(NamedTuple):
    job: str
    needs: Needs


class ListTasks(NamedTuple):
    job: str


class ListJobs(NamedTuple):
    since: float
    all_users: bool
    with_reasons: bool = False  # for the first of the user's jobs that wait


class ListUsage(NamedTuple):
    since: float


class ListUsers(NamedTuple):
    """For what the queue alone does not tell of each user's tasks."""

    since: float


class StartNotebook(NamedTuple):
    needs: Needs
    folder: str | None  # None is the home
    idle: int | None  # after which it ends. None is IDLE
    key: str | None = None


class AskNotebook(NamedTuple):
    job: str


# Answers.


class Task(NamedTuple):
    id: str
    user: str
    item: str | None
    state: str
    exit_code: int | None = None
    signal: str | None = None
    reason: str | None = None
    starts: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    peak_memory: int | None = None
    output: str | None = None
    error: str | None = None


class Job(NamedTuple):
    id: str
    user: str
    name: str
    submitted: int
    tasks: dict[str, int]  # how many are in each state
    seconds: float  # this and the rest are the most of any task
    peak_memory: int | None
    busy_cpus: float | None  # on average
    cpus: int
    memory: int | None  # None if nobody chose it

    def count(self, *states: str) -> int:
        return sum(self.tasks[state] for state in states or STATES)


class Failure(NamedTuple):
    task: Task
    last_lines: list[str]  # of its stderr
    retry: str | None  # the option that a retry needs, if any. None if it cannot be retried


class Requested(NamedTuple):
    folder: str
    words: list[str]  # the options, less --env and the items, and then the command


class Usage(NamedTuple):
    """In hours. Memory is in GiB-hours."""

    user: str
    tasks: int
    cpu_used: float
    cpu_requested: float
    memory_used: float
    memory_requested: float
    gpu_used: float
    gpu_requested: float


class UserTasks(NamedTuple):
    user: str
    unqueued: int  # the rest of their large sweeps
    failed: int


class Waiting(NamedTuple):
    job: str
    why: str


class Queued(NamedTuple):
    job: str


class Output(NamedTuple):
    stream: str
    data: bytes


class Restarted(NamedTuple):
    """A task that is being followed has begun again, and so has its output."""

    task: str


class Note(NamedTuple):
    text: str
    is_aside: bool = False  # for a person at a terminal, and not for a script's log


class Notebook(NamedTuple):
    state: str  # WAITING, STARTING, READY or ENDED
    message: str | None  # why it waits, or why it ended
    idle_seconds: int


Listing = ListTasks | ListJobs | ListUsage | ListUsers
Question = Submit | Feed | Read | Wait | Cancel | Retry | Listing | StartNotebook | AskNotebook
Answer = Task | Job | Failure | Requested | Usage | UserTasks | Waiting | Queued | Output | Restarted | Note | Notebook


class Ask(Protocol):
    def __call__(self, question: Question, data: Iterator[bytes] | None = None) -> Iterator[Answer]:
        """Only a Feed has data."""
