"""A progress bar, on a terminal alone."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

Counted = Callable[[Iterable[bytes]], Iterator[bytes]]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


@contextmanager
def bar(title: str, size: int) -> Iterator[Counted]:
    """Yield a function that moves the bar on as it passes chunks through."""
    if not sys.stderr.isatty():
        yield iter
        return
    from rich import progress

    from condorbox.console import screen

    figures = (
        progress.DownloadColumn(binary_units=True),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    )
    columns = (progress.TextColumn("{task.description}", markup=False), progress.BarColumn(), *figures)
    with progress.Progress(*columns, console=screen(stderr=True), transient=True, redirect_stdout=False) as shown:
        task = shown.add_task(title, total=size)

        def counted(chunks: Iterable[bytes]) -> Iterator[bytes]:
            for chunk in chunks:
                shown.advance(task, len(chunk))
                yield chunk

        yield counted
