"""Leave a borrowed machine before its time is up, so that the jobs are handed back and not lost with it."""

import os
import signal
import time
from typing import NoReturn

from entrypoint.system.messages import say

MARGIN = 30


def leave_in_time(end: int, drain_seconds: int) -> NoReturn:
    while time.time() < end - drain_seconds - MARGIN:
        time.sleep(1)
    say(f"the allocation ends in {max(0, end - time.time()):.0f} s")
    os.kill(os.getpid(), signal.SIGTERM)
    while True:
        signal.pause()
