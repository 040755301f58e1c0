"""What the job commands are declared with."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import click

from condorbox.jobs import values, views
from condorbox.jobs.model import Job, ListJobs
from condorbox.jobs.program import Decorator, option
from condorbox.jobs.session import Session
from condorbox.rules import parsing
from condorbox.rules.messages import Problem, plain

WHERE = ("name", "user")  # the options that choose the queue, where a program has them


def checked(flag: str, metavar: str, parser: Callable[[str], Any], text: str, **more: Any) -> Decorator:
    return option(flag, metavar, lambda typed: parsing.named(flag, typed.strip(), parser), text, **more)


def _connect(context: click.Context) -> Session:
    session: Session = context.obj(**{name: context.params[name] for name in WHERE if name in context.params})
    return session


def command(*parameters: Decorator, takes_a_command: bool = False) -> Callable[[Callable[..., None]], click.Command]:
    """The function's first argument opens the session."""

    def declare(function: Callable[..., None]) -> click.Command:
        def call(**given: Any) -> None:
            own = {name: value for name, value in given.items() if name not in WHERE}
            function(partial(_connect, click.get_current_context()), **own)

        for parameter in reversed(parameters):
            parameter(call)
        settings = {"allow_interspersed_args": not takes_a_command}
        return click.command(function.__name__, help=function.__doc__, context_settings=settings)(call)

    return declare


def _recent_jobs(context: click.Context, _argument: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    with suppress(Problem):
        jobs = [job for job in _connect(context).ask(ListJobs(time.time() - 7 * 86400, False)) if isinstance(job, Job)]
        wanted = [job for job in jobs if job.id.startswith(typed)][-30:]
        return [CompletionItem(job.id, help=plain(f"{job.name}: {views.counts(job)}")) for job in wanted]
    return []


def _checked_job(typed: str) -> str:
    return parsing.named("JOB", typed.strip(), values.job)


def _job(_context: click.Context, _argument: click.Parameter, typed: str | tuple[str, ...] | None) -> Any:
    if isinstance(typed, tuple):
        return list(map(_checked_job, typed))
    return None if typed is None else _checked_job(typed)


_argument = partial(click.argument, "job", callback=_job, shell_complete=_recent_jobs)
job, any_job, several_jobs = _argument(), _argument(required=False), _argument(nargs=-1, required=True)
as_json = click.option("--json", "as_json", is_flag=True, help="Print a JSON list instead of a table.")


def since(default: str) -> Decorator:
    return checked(
        "--since",
        "TIME",
        values.since,
        "How far back to look: a time such as 12h, or a date such as 2025-01-31.",
        default=default,
        show_default=True,
    )
