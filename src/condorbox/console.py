"""What the user sees: notes, progress and tables. Output that is not a terminal stays plain."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from condorbox.rules.messages import Progress, plain


def screen(*, stderr: bool = False) -> Console:
    """A console that takes no text for markup, and breaks no line that goes to a file."""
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
