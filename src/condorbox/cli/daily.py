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
@click.option("--json", "as_json", is_flag=True, help="Print it as one line of JSON.")
@click.option("--watch", is_flag=True, help="Keep it up to date until interrupted.")
def show_status(name: str | None, as_json: bool, watch: bool) -> None:
    """Show what the workers are doing, each user's jobs, and why any cannot start."""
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
    """Open a shell, or run COMMAND, on the submit node. It starts in this folder if that is shared."""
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
@click.option("--follow", "-f", is_flag=True, help="Go on until interrupted.")
def show_logs(name: str | None, node: str | None, follow: bool) -> None:
    """Show the logs of all nodes, or of NODE: head, submit, worker or worker-1."""
    with suppress(KeyboardInterrupt):
        for line in logs.lines(Pool(Engine(), name), node, follow=follow):
            click.echo(plain(line))


@click.command("doctor")
@flags.name
@click.argument("job", required=False)
def diagnose(name: str | None, job: str | None) -> None:
    """Find what is wrong with a pool, or why one JOB waits, and say how to fix it."""
    pool, healthy = Pool(Engine(), name), True
    for report in doctor.examine(pool) if job is None else [doctor.explain(pool, job)]:
        healthy = healthy and report.healthy
        for line in report.lines:
            click.echo(plain(f"{report.node}: {line}"))
    sys.exit(0 if healthy else 1)
