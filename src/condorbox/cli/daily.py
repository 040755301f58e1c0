"""The commands for a pool that is running: look at it, and open a shell."""

import sys
from contextlib import suppress
from pathlib import Path

import click

from condorbox.cli import flags
from condorbox.cli.flags import user_of
from condorbox.console import note
from condorbox.engine import Engine
from condorbox.pool.pool import Pool
from condorbox.reports import dashboard, doctor, logs, status
from condorbox.rules.messages import plain


@click.command("status")
@flags.name
@click.option("--json", "as_json", is_flag=True, help="Print the status as one line of JSON.")
@click.option("--watch", is_flag=True, help="Keep the status up to date until you press Ctrl-C.")
def show_status(name: str | None, as_json: bool, watch: bool) -> None:
    """Show how busy the workers are, and each user's jobs.

    It also counts the tasks that failed in the last day, and says why any job cannot start or is held (stopped until
    someone fixes its problem).
    """
    pool = Pool(Engine(), name)
    if watch:
        with suppress(KeyboardInterrupt):
            dashboard.watch(status.follow(pool), as_json=as_json)
    else:
        dashboard.show(status.read(pool), as_json=as_json)


@click.command(context_settings={"allow_interspersed_args": False})
@flags.name
@flags.user
@click.argument("words", metavar="[COMMAND]...", nargs=-1)
def shell(name: str | None, user: str | None, words: tuple[str, ...]) -> None:
    """Open a shell, or run a command, on the submit node.

    The submit node is the container that has the job queue and the users' homes. The shell starts in your current
    folder if that folder is shared with the pool, and otherwise in your home on the submit node.

    You are the pool's user who has your uid or your name, and are refused if there is no such user. Root becomes the
    pool's first user. In a pool whose only user is user1, everyone becomes user1.
    """
    pool = Pool(Engine(), name)
    chosen, terminal = pool.options(), sys.stdin.isatty() and sys.stdout.isatty()
    user, folder = user_of(pool, user), None
    pool.check_folders()
    with suppress(FileNotFoundError):  # the current folder has been deleted
        folder = chosen.inside(Path.cwd())
    if chosen.share and not folder and terminal:
        note("This folder is not shared, so you start in your home on the submit node.")
    sys.exit(pool.shell(words, terminal=terminal, user=user, folder=folder))


@click.command("logs")
@flags.name
@click.argument("node", required=False)
@click.option("--follow", "-f", is_flag=True, help="Keep printing new lines until you press Ctrl-C.")
def show_logs(name: str | None, node: str | None, follow: bool) -> None:
    """Show the logs of the pool's containers.

    NODE is head, submit, worker for all workers, or the name of a worker such as worker-1. Without NODE, all logs are
    shown. For what a job printed, use `output`.
    """
    with suppress(KeyboardInterrupt):
        for line in logs.lines(Pool(Engine(), name), node, follow=follow):
            click.echo(plain(line))


@click.command("doctor")
@flags.name
@click.argument("job", required=False)
def diagnose(name: str | None, job: str | None) -> None:
    """Find what is wrong with a pool, and say how to fix it.

    With JOB, an id such as 12 or 12.3, it says why that job is waiting. It exits 1 if it finds a problem.
    """
    pool, healthy = Pool(Engine(), name), True
    for report in doctor.examine(pool) if job is None else [doctor.explain(pool, job)]:
        healthy = healthy and report.healthy
        for line in report.lines:
            click.echo(plain(f"{report.node}: {line}"))
    sys.exit(0 if healthy else 1)
