"""This container's processes: this one, and others by how their names begin."""

import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGQUIT}


def exit_on_stop(*, is_failure: bool) -> None:
    """Also for a signal that has come while it was blocked."""
    for each in STOP_SIGNALS:
        signal.signal(each, lambda number, _: sys.exit(128 + number if is_failure else 0))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def find(*names: str) -> Iterator[int]:
    for program in Path("/proc").glob("[0-9]*/comm"):
        with suppress(OSError):
            if program.read_text().startswith(names):
                yield int(program.parent.name)


def send(number: int, *names: str) -> None:
    for pid in find(*names):
        with suppress(OSError):
            os.kill(pid, number)


def parse_environment(block: bytes) -> dict[str, str]:
    pairs = (os.fsdecode(entry).partition("=") for entry in block.split(b"\0"))
    return {name: value for name, _, value in pairs if name}


def original_environment() -> dict[str, str]:
    """The environment as our caller had it, before our launcher and Python changed it."""
    found = parse_environment(Path("/proc/self/environ").read_bytes())
    for name in ("LD_PRELOAD", "LD_AUDIT"):
        if saved := found.pop(f"CONDORBOX_SAVED_{name}", ""):
            found[name] = saved
    return found


def become(command: Sequence[str], variables: Mapping[str, str]) -> NoReturn:
    """Hand this process over to another program. Raises OSError if it cannot."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(command[0], list(command), variables)
