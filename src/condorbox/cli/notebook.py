"""The command that runs JupyterLab as a job, and opens it."""

import secrets
import time
from contextlib import suppress
from typing import Any

import click

from condorbox import browser
from condorbox.cli import flags, jobs
from condorbox.jobs import starting, values, views
from condorbox.jobs.flags import checked
from condorbox.jobs.interrupts import Interrupts
from condorbox.jobs.model import ENDED, READY, WAITING, AskNotebook, Cancel, Needs, Notebook, Queued, StartNotebook
from condorbox.jobs.session import Session
from condorbox.rules.messages import Problem, say

QUIET_SECONDS = 3  # a job that starts sooner needs no reason for its wait


def _folder(session: Session, typed: str | None) -> str | None:
    """As the pool names it. None lets the pool choose, which is the home if workers have that."""
    if typed:
        return session.caller("", typed).folder
    with suppress(Problem):  # the pool cannot see this folder
        if (here := session.caller("").folder) != "~":
            return here
    return None


def _await(session: Session, job: str) -> Notebook:
    began, said = time.monotonic(), None
    while True:
        (found,) = (each for each in session.ask(AskNotebook(job)) if isinstance(each, Notebook))
        if found.state in (READY, ENDED):
            return found
        waited = time.monotonic() - began
        if found.state == WAITING and waited > QUIET_SECONDS and found.message != said:
            session.status("")
            say(f"job {job} has not started: {(said := found.message)}")
        session.status(f"job {job} waits for a worker" if found.state == WAITING else "JupyterLab is starting")
        time.sleep(min(5, 0.2 + waited / 20))


def _with_needs(function: Any) -> Any:
    for option in reversed(starting.NEEDS):
        option(function)
    return function


@click.command()
@_with_needs
@checked(
    "--folder",
    "DIR",
    values.folder,
    "The folder that JupyterLab opens: a shared folder, or a folder in your home in the pool.  [default: the "
    "current folder if it is shared, else your home]",
)
@checked(
    "--idle",
    "TIME",
    values.duration,
    "End the notebook when it has not been used for this long. A running cell counts as use, but an open tab "
    "does not.  [default: 1h]",
)
@flags.name
@flags.user
def notebook(name: str | None, user: str | None, folder: str | None, idle: int | None, **given: Any) -> None:
    """Run JupyterLab as a job, and open it in your browser.

    The pool needs `up --web`, and its image needs JupyterLab. The notebook gets only the variables that you name with
    --env. Ctrl-C cancels it while it waits to start.

    \b
    Example:
      condorbox notebook --gpus 1 --idle 2h
    """
    session, needs = jobs.connect(name, user), Needs(**given)._replace(env=dict(given["env"] or ()))
    question = StartNotebook(needs, _folder(session, folder), idle, secrets.token_hex(16))
    interrupts = Interrupts()
    (job,) = (answer.job for answer in session.answers(question) if isinstance(answer, Queued))
    end = session.command(f"cancel {job}")
    try:
        interrupts.allow()
        found = _await(session, job)
    except KeyboardInterrupt:
        list(session.ask(Cancel(job)))
        say(f"job {job} is cancelled")
        raise SystemExit(128 + interrupts.number) from None
    except Problem as problem:
        raise Problem(f"{problem}. Job {job} is still queued. To end it: {end}") from None
    finally:
        session.status("")
    if found.state == ENDED:
        raise Problem(f"job {job}: {found.message}")
    browser.show(session.link(f"/jobs/{job}/notebook"))
    say(f"the notebook is job {job}. It ends when it has been idle for {views.duration(found.idle_seconds)}, or: {end}")
    say(f"to come back to it, open job {job} in the web interface: {session.command('web')}")
