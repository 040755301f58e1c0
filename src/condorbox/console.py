"""What the user sees: progress, tables and one-line errors. Output that is not a terminal stays plain."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

Progress = Callable[[str], None]
OURS = "condorbox: "  # begins each error, also that of a script which we run


def plain(text: str) -> str:
    """Users' text, such as a hold reason, with what a terminal would obey spelt out."""
    return re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


class Error(click.ClickException):
    """A failure that one line explains."""

    def show(self, file: object = None) -> None:
        click.echo(OURS + plain(" ".join(self.message.split())), err=True)


def screen(*, stderr: bool = False) -> Console:
    """One on which text is never taken for markup, and a line that goes to a file is never broken."""
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10000
    return console


def note(text: str) -> None:
    screen(stderr=True).print(text, soft_wrap=True)


def show(picture: RenderableType) -> None:
    console = screen()
    with console.capture() as printed:
        console.print(picture)
    click.echo("\n".join(line.rstrip() for line in printed.get().splitlines()), color=True)


def quietly(_line: str) -> None:
    """For progress that is not shown."""


@contextmanager
def step(title: str) -> Iterator[Progress]:
    """Announce a step, and yield a function that takes its progress.

    A terminal shows the latest line beside a spinner. A log gets one every few seconds. Both keep every note.
    """
    console = screen(stderr=True)
    started = shown = time.monotonic()

    def progress(line: str) -> None:
        nonlocal shown
        if (line := plain(" ".join(line.split()))).startswith("note: "):
            note(f"  {line}")
        elif line:
            spinner.update(Text(line[: console.width - 4], style="dim"))
            if not console.is_terminal and time.monotonic() - shown > 5:
                shown = time.monotonic()
                note(f"  {line[:150]}")

    note(f"{title} ...")
    with console.status("") as spinner:
        yield progress
    note(f"  done in {time.monotonic() - started:.1f} s")


def grid(*titles: str) -> Table:
    return Table(*(Column(title, overflow="fold") for title in titles), box=None, pad_edge=False)


def table(rows: Sequence[Sequence[str]]) -> None:
    printed = grid(*rows[0])
    for row in rows[1:]:
        printed.add_row(*row)
    show(printed)
