"""Address files that were written to a full volume are empty. Have them written again once there is space."""

import time
from collections.abc import Callable
from typing import NoReturn

from entrypoint.system import limits

PERIOD = 0.5


def watch(reconfigure: Callable[[], bool]) -> NoReturn:
    was_full = False
    while True:
        time.sleep(PERIOD)
        full = limits.volume_is_full()
        if was_full and not full:
            reconfigure()
        was_full = full
