"""This container's processes, by how their names begin."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def find(*names: str) -> Iterator[int]:
    for program in Path("/proc").glob("[0-9]*/comm"):
        with suppress(OSError):
            if program.read_text().startswith(names):
                yield int(program.parent.name)


def send(number: int, *names: str) -> None:
    for pid in find(*names):
        with suppress(OSError):
            os.kill(pid, number)
