"""Our own lines of output, and the error that ends a command."""

import re
import sys
from collections.abc import Callable

PREFIX = "condorbox: "
Progress = Callable[[str], None]


class Problem(Exception):
    """Ends the command with one line that names the setting, the cause and the fix."""


def plain(text: str) -> str:
    """Users' text, such as a hold reason, with what a terminal would obey spelt out."""
    return re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\udc80-\udcff]", lambda found: ascii(found[0])[1:-1], text)


def say(text: str) -> None:
    print(PREFIX + plain(text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")


def quietly(_line: str) -> None:
    """For progress that is not shown."""


def one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]
