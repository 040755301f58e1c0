"""The command that runs JupyterLab as a job, and opens it."""

import contextlib
import os
import secrets
import time
from pathlib import Path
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

HOME = "~"
QUIET_SECONDS = 3  # a job that starts sooner needs no reason for its wait


def _folder(session: Session, typed: str | None) -> str | None:
    """As the pool names it. None is the home. A laptop shares no folder with the pool, and calls each of them HOME."""
    if not typed or os.path.isdir(typed):
        try:
            with contextlib.chdir(typed) if typed else contextlib.nullcontext():
                if (there := session.caller("").folder) != HOME:
                    return there
        except (Problem, OSError):
            if typed and Path(typed) != Path.home():
                raise Problem(f"--folder: the pool cannot see {typed}. Share it first: condorbox share add") from None
    if typed and Path(typed).is_relative_to(Path.home()):  # the shell has put this machine's home for ~
        return f"{HOME}/{Path(typed).relative_to(Path.home()).as_posix()}"
    return typed or None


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
@click.option("--folder", metavar="DIR", help="Where it starts.  [default: this one if it is shared, else your home]")
@checked("--idle", "TIME", values.duration, "End it when it has not been used for so long.  [default: 1h]")
@flags.name
@flags.user
def notebook(name: str | None, user: str | None, folder: str | None, idle: int | None, **given: Any) -> None:
    """Run the image's JupyterLab as a job, and open it in your browser.

    \b
    Example:
      condorbox notebook --gpus 1 --idle 2h
    """
    session, needs = jobs.connect(name, user), Needs(**given)._replace(env=dict(given["env"] or ()))
    question = StartNotebook(needs, _folder(session, folder and folder.strip()), idle, secrets.token_hex(16))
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
    say(f"to come back to it, open job {job} on the pool's pages: {session.command('web')}")
