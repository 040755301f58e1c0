"""Our lines in the container's output."""

import sys


class Problem(Exception):
    """Ends the verb with one line that names the setting, the cause and the mend."""


def say(text: str) -> None:
    print(f"condorbox: {text}", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")
