"""Our lines in the container's output."""

import sys


class Problem(Exception):
    """Ends the command with one line that names the setting, the cause and the fix."""


def say(text: str) -> None:
    print(f"condorbox: {text}", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")


def one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]
