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
    checked("--cpus", "N", parsing.whole_number(1, parsing.MAX_CPUS), "For each task.  [default: 1]"),
    checked("--memory", "SIZE", values.memory, "For each task, such as 500M or 8G.  [default: what is free]"),
    checked("--gpus", "N", parsing.whole_number(0, 1024), "For each task.  [default: 0]"),
    checked("--time", "TIME", values.duration, "Stop a task that runs longer, such as 90m or 1:30:00."),
    checked("--image", "IMAGE", values.image, "Run on a worker that has this image."),
    checked("--arch", "ARCH", parsing.choice("amd64", "arm64", "any"), "amd64, arm64 or any.  [default: the pool's]"),
    option("--env", "NAME[=VALUE]", values.variable, "One more variable. NAME alone takes yours.", multiple=True),
)
NEW_JOB = (
    click.option("--each", metavar="FILE", type=click.Path(), help="A task for each line. - is stdin."),
    checked("--array", "1-40", values.array, "A task for each number."),
    *NEEDS,
    checked("--nodes", "N", parsing.whole_number(1, 1024), "With --mpi or --torch: one job across N nodes."),
    click.option("--mpi", is_flag=True, help="Start an MPI rank on each CPU of each node."),
    click.option("--torch", is_flag=True, help="Start torchrun on each node."),
    checked("--job-name", "TEXT", values.job_name, "Its name in lists.  [default: the program's]"),
    checked("--folder", "DIR", values.folder, "Run in this folder of the pool's: a shared one, or one in ~."),
    click.option("--exclude", metavar="PATTERN", multiple=True, help="Repeatable. From a laptop: do not send these."),
    click.option("--dry-run", is_flag=True, help="Only print the HTCondor submit description."),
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
        raise Problem("--exclude is for the folder that a laptop sends, and this job has none. Leave it out")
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
    """Run a command as a job, with its output and exit code here.

    It has your folder, variables and virtualenv or conda environment. Ctrl-C cancels it.
    From a laptop it has a copy of your folder and no variables, and what it writes there comes back.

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
    """Queue a command, or one for each item of a list, and print the job's id.

    In the command, {} stands for the item, as does $CONDORBOX_ITEM.

    \b
    Example:
      condorbox submit --each samples.txt -- ./align.sh {}
    """
    _queue(*_question(connect, given))


@flags.command(flags.job, *NEEDS)
def retry(connect: Callable[[], Session], job: str, **given: Any) -> None:
    """Run a job's failed and held tasks again, and print the id to wait for.

    An option that you leave out stays as it was. From a laptop, your new and changed files go first.

    \b
    Example:
      condorbox retry 12 --memory 8G
    """
    (session := connect()).update(job)
    _queue(session, Retry(job, _needs(given)))
