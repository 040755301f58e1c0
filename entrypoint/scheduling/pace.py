"""Negotiate less often as the pool grows, and count the queue less often as that does. config.d reads the results."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system import paths

PERIOD = 15


@dataclass
class Pace:
    name: str  # of its macro and its file
    size: Callable[[], int | None]  # None while that cannot be told
    per_second: int  # how many ads the daemon can read each second, at a few percent of a core
    current: int = 1  # kept here, so that it outlives a restart of the task

    def interval(self, size: int) -> int:
        """In seconds. It falls only for a clear difference, since each change costs a reconfig."""
        wanted = min(60, 1 + size // self.per_second)
        return wanted if wanted > self.current or wanted < self.current * 0.6 else self.current

    def adjust(self, reconfigure: Callable[[], bool]) -> NoReturn:
        while True:
            time.sleep(PERIOD)
            if (size := self.size()) is not None and (wanted := self.interval(size)) != self.current:
                (paths.RUN / f"{self.name.lower()}.conf").write_text(f"CONDORBOX_{self.name} = {wanted}\n")
                if reconfigure():
                    self.current = wanted


def _slots() -> int | None:
    slots = tools.run("condor_status", "-format", "%s\n", "SlotType")
    return len(slots.output.splitlines()) if slots.ok else None


def counted(attribute: str) -> int | None:
    """A figure from the schedd's last count of its queue."""
    with suppress(FileNotFoundError):
        ad = (paths.DAEMONS / "schedd.ad").read_bytes()
        if found := re.search(rb"\n%s = (\d+)\n" % attribute.encode(), b"\n" + ad):
            return int(found[1])
    return None


NEGOTIATION = Pace("PACE", _slots, per_second=200)
COUNTING = Pace("QUEUE_PACE", lambda: counted("TotalJobAds"), per_second=20_000)
