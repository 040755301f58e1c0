"""Negotiate less often as the pool grows. config.d/60-speed.conf reads the result."""

import time
from collections.abc import Callable
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system import paths

PERIOD = 15
SLOTS_PER_SECOND = 200  # what the negotiator may read, to stay at a few percent of a core
FILE = paths.RUN / "pace.conf"


def interval(slots: int, current: int) -> int:
    """Seconds between negotiation cycles. It changes only for a clear difference, as that costs a reconfig."""
    wanted = min(60, 1 + slots // SLOTS_PER_SECOND)
    return wanted if wanted > current or wanted < current * 0.6 else current


class Pace:
    def __init__(self, reconfigure: Callable[[], bool]) -> None:
        self.reconfigure = reconfigure
        self.current = 1  # kept here, so that it outlives a restart of the task

    def adjust(self) -> NoReturn:
        while True:
            time.sleep(PERIOD)
            slots = tools.run("condor_status", "-format", "%s\n", "SlotType")
            if slots.ok and (wanted := interval(len(slots.output.splitlines()), self.current)) != self.current:
                FILE.write_text(f"CONDORBOX_PACE = {wanted}\n")
                if self.reconfigure():
                    self.current = wanted
