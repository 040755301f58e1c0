"""The commands that start tasks: `run`, `submit` and `retry`."""

import sys
from collections.abc import Callable
from typing import Any

import click

from condorbox.jobs import checks, flags, live, stdin, values
from condorbox.jobs.flags import checked
from condorbox.jobs.interrupts import Interrupts
from condorbox.jobs.model import Needs, Output, Queued, Retry, Submit
from condorbox.jobs.program import option
from condorbox.jobs.session import Session
from condorbox.rules import parsing
from condorbox.rules.messages import Problem, say

NEEDS = (
    checked(
        "--cpus", "N", parsing.whole_number(1, parsing.MAX_CPUS), "The number of CPUs for each task.  [default: 1]"
    ),
    checked(
        "--memory",
        "SIZE",
        values.memory,
        "The memory for each task, with a unit, such as 500M, 8G or 8GB. Units are powers of 1024, and the size "
        "is rounded up to a multiple of 128M. A task that uses 1.5 times as much is stopped and held.  [default: "
        "whatever is free on the worker]",
    ),
    checked("--gpus", "N", parsing.whole_number(0, 1024), "The number of GPUs for each task.  [default: 0]"),
    checked(
        "--time",
        "TIME",
        values.duration,
        "The longest that each task may run, such as 90m, 1h30m, 2d or 1:30:00 (but not 90 or 1:30). A task that "
        "runs longer gets SIGTERM, and SIGKILL 10 s later.  [default: the pool's limit, if it has one]",
    ),
    checked(
        "--image",
        "IMAGE",
        values.image,
        "Run on a worker that has this image, with the image's programs instead of your virtualenv.  [default: "
        "the pool's base image]",
    ),
    checked(
        "--arch",
        "ARCH",
        parsing.choice("amd64", "arm64", "any"),
        "The kind of processor to run on, in a pool that has both kinds: amd64 (Intel or AMD), arm64 or any.  "
        "[default: the same kind as the machine that keeps the pool's job queue]",
    ),
    option(
        "--env",
        "NAME[=VALUE]",
        values.variable,
        "Set an environment variable in the job. NAME alone takes the value from your shell.",
        multiple=True,
    ),
)
NEW_JOB = (
    click.option(
        "--each",
        metavar="FILE",
        type=click.Path(),
        help="Run a task for each line of FILE, or of stdin if FILE is -. The list is UTF-8, with at most 100,000 "
        "lines of up to 4,096 characters. Blank lines are skipped.",
    ),
    checked(
        "--array",
        "1-40",
        values.array,
        "Run a task for each number in a range such as 1-40. The forms 1,3,7-9 (a list), 0-100:5 (every fifth) "
        "and 001-040 (with leading zeros) work too.",
    ),
    *NEEDS,
    checked(
        "--nodes",
        "N",
        parsing.whole_number(1, 1024),
        "With --mpi or --torch, run one job across N nodes. --cpus, --memory and --gpus then apply to each node.  "
        "[default: 1]",
    ),
    click.option(
        "--mpi", is_flag=True, help="Run an MPI program, with a rank on each CPU of each node. Leave out mpirun."
    ),
    click.option("--torch", is_flag=True, help="Run a PyTorch script, such as train.py, under torchrun on each node."),
    checked("--job-name", "TEXT", values.job_name, "The job's name in lists.  [default: the program's name]"),
    checked(
        "--folder",
        "DIR",
        values.folder,
        "The folder in the pool to run in: a shared folder such as /data/study, or a folder in your home in the "
        "pool such as ~/study.  [default: the current folder]",
    ),
    click.option(
        "--exclude",
        metavar="PATTERN",
        multiple=True,
        help="Repeatable. After `login`, leave matching files out of the folder that is sent to the pool. The syntax "
        "is that of .gitignore, such as '*.bam'.",
    ),
    click.option(
        "--dry-run",
        is_flag=True,
        help="Queue nothing, and print the job as an HTCondor submit file, without its environment variables.",
    ),
    click.argument("command", metavar="[--] COMMAND ...", nargs=-1, type=click.Path(readable=False)),
)


def _items(each: str | None, array: list[str] | None) -> list[str] | None:
    if each is None:
        return array
    if array:
        raise Problem("--each and --array both name the tasks. Give one of them")
    try:
        with click.open_file(each, "rb") as file:
            return values.listed(file, "stdin" if each == "-" else each)
    except OSError as error:
        raise Problem(f"--each {each}: {error.strerror}. Name a file with an item on each line") from None


def _needs(given: dict[str, Any]) -> Needs:
    return Needs._make(given[name] for name in Needs._fields)._replace(env=dict(given["env"] or ()))


def _question(connect: Callable[[], Session], given: dict[str, Any]) -> tuple[Session, Submit]:
    """What was typed is checked before the queue is called."""
    command, launchers = list(given["command"]), [name for name in ("mpi", "torch") if given[name]]
    if len(launchers) > 1:
        raise Problem(checks.ONE_LAUNCHER)
    checks.new_job(command, items := _items(given["each"], given["array"]), given["nodes"], next(iter(launchers), None))
    session = connect()
    send = None if given["folder"] else session.send
    if given["exclude"] and not send:
        raise Problem("--exclude is for the folder that a laptop sends, and this job sends no folder. Leave it out")
    caller = session.caller(command[0], given["folder"])
    question = Submit(command, _needs(given), caller, items, given["job_name"], dry_run=given["dry_run"])
    if launchers:
        question = question._replace(nodes=given["nodes"] or 1, launcher=launchers[0])
    return session, send(question, given["exclude"]) if send else question


def _queue(session: Session, question: Submit | Retry) -> None:
    Interrupts()  # the id is printed even so
    for answer in session.answers(question):
        if isinstance(answer, Output):
            live.write(answer)
        elif isinstance(answer, Queued):
            click.echo(answer.job)
            if sys.stdout.isatty():
                say(f"queued. To wait for it: {session.command(f'wait {answer.job}')}")


@flags.command(*NEW_JOB, takes_a_command=True)
def run(connect: Callable[[], Session], **given: Any) -> None:
    """Run a command as a job, and show its output as it comes.

    The job gets your current folder, your environment variables and your active virtualenv or conda environment. From a
    laptop, after `login`, it gets a copy of your folder and only the variables of --env, and the files that it writes
    there come back. Ctrl-C cancels the job. Options come before the command.

    `run` exits with the job's exit code. It exits 125 if the job was refused, held, cancelled or out of time, and 130
    after Ctrl-C.

    \b
    Example:
      condorbox run --gpus 1 --memory 8G -- python train.py
    """
    session, question = _question(connect, given)
    if question.dry_run:
        _queue(session, question)
    else:
        has_stdin = not question.items and stdin.may_have_data()
        sys.exit(live.Run(session).to_its_end(question._replace(follow=True, has_stdin=has_stdin)))


@flags.command(*NEW_JOB, takes_a_command=True)
def submit(connect: Callable[[], Session], **given: Any) -> None:
    """Queue a command as a job, and print the job's id.

    With --each or --array, the job has a task for each item. In the command, {} stands for the task's item, as does
    $CONDORBOX_ITEM. Options come before the command, which may be up to 100,000 bytes long.

    The job gets the same folder and variables as with `run`. Only the id goes to stdout, so a script can pass it to
    `wait`.

    \b
    Example:
      condorbox submit --each samples.txt -- ./align.sh {}
    """
    _queue(*_question(connect, given))


@flags.command(flags.job, *NEEDS)
def retry(connect: Callable[[], Session], job: str, **given: Any) -> None:
    """Run a job's failed and held tasks again.

    JOB is a job's id, such as 12, or a single task, such as 12.3. A cancelled task runs again only if you name that
    task. A held task is a task that the pool stopped or could not start. The command prints the id to wait for.

    An option that you leave out keeps the value that the job had, rather than taking the default below. From a laptop,
    your new and changed files are sent first.

    \b
    Example:
      condorbox retry 12 --memory 8G
    """
    (session := connect()).update(job)
    _queue(session, Retry(job, _needs(given)))
