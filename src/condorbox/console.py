"""What the user sees: progress, tables and one-line errors."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from shutil import get_terminal_size

import click

Progress = Callable[[str], None]


class Error(click.ClickException):
    """A failure that one line explains."""

    def show(self, file: object = None) -> None:
        click.echo(f"condorbox: {' '.join(self.message.split())}", err=True)


def note(text: str) -> None:
    click.echo(text, err=True)


@contextmanager
def step(title: str) -> Iterator[Progress]:
    """Announce a step, and yield a function that takes its progress.

    A terminal shows the latest line in place. A log gets one every few seconds.
    """
    started = shown = time.monotonic()
    terminal = sys.stderr.isatty()

    def progress(line: str) -> None:
        nonlocal shown
        line = " ".join(line.split())
        if line and terminal:
            click.echo(f"\r\033[K  {line[: get_terminal_size().columns - 3]}", err=True, nl=False)
        elif line and time.monotonic() - shown > 5:
            shown = time.monotonic()
            note(f"  {line[:150]}")

    note(f"{title} ...")
    try:
        yield progress
    finally:
        if terminal:
            click.echo("\r\033[K", err=True, nl=False)
    note(f"  done in {time.monotonic() - started:.1f} s")


def table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
