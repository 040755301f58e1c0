"""What the commands that change a pool have in common: their options, their question and their last words."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import click

from condorbox.cli import flags
from condorbox.pool.pool import Pool
from condorbox.pool.rollout import Manner
from condorbox.reports import changes
from condorbox.rules.messages import Problem

OPTIONS = (
    click.option(
        "--dry-run",
        is_flag=True,
        help="Only say what would change. This may build images, but leaves the pool as it is.",
    ),
    click.option(
        "--now",
        is_flag=True,
        help="Do not wait for running jobs: stop the workers that are being replaced, so that their jobs start over. "
        "On a terminal, it asks first.",
    ),
    flags.yes,
)


def confirm(question: str, *, yes: bool, otherwise: str = "") -> None:
    """Only on a terminal."""
    if not yes and sys.stdin.isatty() and not click.confirm(question, err=True):
        raise Problem(f"nothing was changed{otherwise}")


def with_a_manner(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command those options, as its argument `manner`."""

    @functools.wraps(command)
    def with_it(dry_run: bool, now: bool, yes: bool, **given: Any) -> None:
        ask = functools.partial(confirm, "Interrupt them?", yes=yes)
        command(manner=Manner(now=now, dry_run=dry_run, confirm=ask), **given)
        if dry_run:
            click.echo("That was a dry run. Nothing was changed.")

    for each_option in reversed(OPTIONS):
        with_it = each_option(with_it)
    return with_it


def show_draining(pool: Pool) -> None:
    for line in changes.draining(pool):
        click.echo(line)
