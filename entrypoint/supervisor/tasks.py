"""Keep tasks going: each has a thread, and starts again when it fails."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NoReturn

from condorbox.rules.messages import one_line, warn

FIRST_PAUSE, LONGEST_PAUSE = 1, 30
Task = tuple[str, Callable[[], NoReturn]]  # what it is doing, for its messages, and the function that does it


def keep_running(doing: str, run: Callable[[], NoReturn], sleep: Callable[[float], None] = time.sleep) -> NoReturn:
    """It stays in its thread, since a container at its limit of processes could not make another."""
    pause = FIRST_PAUSE
    while True:
        started = time.monotonic()
        try:
            run()
        except Exception as error:
            if time.monotonic() - started > LONGEST_PAUSE:
                pause = FIRST_PAUSE
            with suppress(OSError):  # nobody may be reading
                warn(f"{doing} failed, and starts again in {pause} s: {one_line(error)}")
        sleep(pause)
        pause = min(LONGEST_PAUSE, 2 * pause)


def start(tasks: Iterable[Task]) -> None:
    for task in tasks:
        threading.Thread(target=keep_running, args=task, name=task[0], daemon=True).start()
