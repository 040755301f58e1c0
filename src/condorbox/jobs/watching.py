"""The commands for jobs that have been queued: `jobs`, `output`, `wait`, `cancel` and `usage`."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click

from condorbox.jobs import flags, live, views
from condorbox.jobs.model import (
    ACTIVE,
    STDERR,
    STDOUT,
    SUCCEEDED,
    TROUBLED,
    Answer,
    Cancel,
    Failure,
    Job,
    ListJobs,
    ListTasks,
    ListUsage,
    Output,
    Read,
    Requested,
    Restarted,
    Task,
    Usage,
    Wait,
    Waiting,
)
from condorbox.jobs.session import Session
from condorbox.rules.messages import plain, say

SCREENFUL = 30  # rows, beyond which a terminal gets only the most telling
LOG_SECONDS = 10  # between two lines of progress that go to a file
Connect = Callable[[], Session]
T = TypeVar("T")


def _only(kind: type[T], answers: Iterable[Answer]) -> list[T]:
    return [answer for answer in answers if isinstance(answer, kind)]


def _print(lines: Iterable[str]) -> None:
    click.echo("\n".join(lines))


def _print_json(rows: Sequence[Any]) -> None:
    click.echo(f"[{', '.join(json.dumps(row._asdict()) for row in rows)}]")


def _fitted(rows: list[T], rank: Callable[[T], Any]) -> tuple[list[T], list[str]]:
    """The rows to show, in their order, and a line about the rest. A low rank comes first."""
    if len(rows) <= SCREENFUL or not sys.stdout.isatty():
        return rows, []
    chosen = sorted(sorted(range(len(rows)), key=lambda n: rank(rows[n]))[:SCREENFUL])
    return [rows[n] for n in chosen], [f"... and {len(rows) - SCREENFUL:,} more. To see all, add: | less"]


def _summary(session: Session, job: Job, answers: Sequence[Answer]) -> list[str]:
    advice = list(views.advice(job))
    return [*views.failures(job, _only(Failure, answers), session.command), *[""] * bool(advice), *advice]


def _show_tasks(session: Session, job: str, *, failed: bool, as_json: bool) -> None:
    answers = list(session.answers(ListTasks(job)))
    tasks = [task for task in _only(Task, answers) if task.state in TROUBLED or not failed]
    if as_json:
        _print_json(tasks)
        return
    (whole,) = _only(Job, answers)
    shown, rest = _fitted(tasks, lambda task: (task.state not in TROUBLED, task.state != "running"))
    table = ["", *views.tasks(shown), *rest] if shown else []
    _print(
        [
            views.headline(whole),
            *map(views.request, _only(Requested, answers)),
            *table,
            *_summary(session, whole, answers),
        ]
    )


@flags.command(
    flags.any_job,
    click.option("--all-users", is_flag=True, help="List every user's jobs, not only yours."),
    click.option("--failed", is_flag=True, help="List only the jobs or tasks that have failed or are held."),
    flags.since("7d"),
    flags.as_json,
)
def jobs(connect: Connect, job: str | None, all_users: bool, failed: bool, since: float, as_json: bool) -> None:
    """List your jobs, or the tasks of one job.

    Without JOB, it lists the jobs that are in the queue or ended recently, and says why the first three waiting jobs
    wait. Jobs from condor_submit, DAGMan and Snakemake are included.

    JOB is a job's id, such as 12, or a single task, such as 12.3. Tasks are numbered from 0. With JOB, it shows what
    each task used, and why any task waits, failed or is held. A held task is a task that the pool stopped or could not
    start, and it stays in the queue until you retry or cancel it.

    \b
    Examples:
      condorbox jobs
      condorbox jobs 12 --failed
    """
    session = connect()
    if job:
        _show_tasks(session, job, failed=failed, as_json=as_json)
        return
    answers = list(session.answers(ListJobs(since, all_users, with_reasons=not (as_json or failed))))
    listed, reasons = (
        _only(Job, answers),
        [f"Job {each.job} waits: {plain(each.why)}" for each in _only(Waiting, answers)],
    )
    troubled = [each for each in listed if each.count(*TROUBLED)]
    if as_json:
        _print_json(troubled if failed else listed)
    elif listed := troubled if failed else listed:
        shown, rest = _fitted(listed, lambda each: (not each.count(*ACTIVE), -int(each.id)))
        shows = [each.id for each in troubled if each.name is not None]  # the API hides another user's, and its name
        hints = ["", f"To see what went wrong: {session.command(f'jobs {shows[-1]}')}"] if shows else []
        _print([*views.jobs(shown, with_users=all_users), *rest, *[""] * bool(reasons), *reasons, *hints])
    else:
        click.echo(f"No {'failed ' * failed}jobs since {time.strftime('%b %d %H:%M', time.localtime(since))}")


@flags.command(
    flags.job,
    click.option("--stderr", is_flag=True, help="Print the job's stderr instead of its stdout."),
    click.option("--follow", "-f", is_flag=True, help="Keep printing new output until the job ends."),
)
def output(connect: Connect, job: str, stderr: bool, follow: bool) -> None:
    """Print a job's output, one task after the other.

    JOB is a job's id, such as 12, or a single task, such as 12.3.

    \b
    Example:
      condorbox output 12.3 --stderr
    """
    for answer in connect().answers(Read(job, [STDERR if stderr else STDOUT], follow)):
        if isinstance(answer, Output):
            live.write(answer._replace(stream=STDOUT))
        elif isinstance(answer, Restarted):
            say(f"task {answer.task} was interrupted, and has started again")


@flags.command(flags.job)
def wait(connect: Connect, job: str) -> None:
    """Wait for a job to end, and show its progress.

    JOB is a job's id, such as 12, or a single task, such as 12.3. The command returns when no task is waiting or
    running, and exits 0 only if every task succeeded. On a laptop, it also fetches the files that the job wrote.

    \b
    Example:
      condorbox wait 12 && ./merge.sh
    """
    session, ending, logged_at = connect(), list[Answer](), time.monotonic()
    for answer in session.answers(Wait(job)):
        if not isinstance(answer, Job) or not answer.count(*ACTIVE):
            ending.append(answer)
        elif sys.stderr.isatty():
            session.status(views.headline(answer))
        elif time.monotonic() > logged_at + LOG_SECONDS:
            say(views.headline(answer))
            logged_at = time.monotonic()
    (whole,) = _only(Job, ending)
    _print([views.headline(whole), *_summary(session, whole, ending)])
    session.fetch(job)
    sys.exit(int(whole.count(SUCCEEDED) < whole.count()))


@flags.command(flags.several_jobs)
def cancel(connect: Connect, job: list[str]) -> None:
    """Cancel jobs, or single tasks.

    Each JOB is a job's id, such as 12, or a single task, such as 12.3.

    \b
    Example:
      condorbox cancel 12
    """
    session = connect()
    for each in job:
        list(session.answers(Cancel(each)))


@flags.command(flags.since("30d"), flags.as_json)
def usage(connect: Connect, since: float, as_json: bool) -> None:
    """Show each user's CPU, memory and GPU hours.

    What the jobs used is shown beside what they requested. Memory is in GiB-hours, and counts a task's peak for its
    whole run.

    \b
    Example:
      condorbox usage --since 7d
    """
    listed = _only(Usage, connect().answers(ListUsage(since)))
    if as_json:
        _print_json(listed)
    else:
        _print(views.usage(listed) if listed else ["No job has run in that time"])
