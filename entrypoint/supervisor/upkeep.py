"""The head's chores: forget silent nodes soon, and negotiate less often as the pool grows."""

import time
from collections.abc import Callable
from contextlib import suppress

from entrypoint import condor, paths

PERIOD = 15
SLOTS_PER_SECOND = 200  # what the negotiator may read, to stay at a few percent of a core
PACE = paths.RUN / "pace.conf"
SWEEP = paths.RUN / "sweep.ads"


def interval(slots: int, current: int) -> int:
    """Seconds between negotiation cycles. It changes only for a clear difference, as that costs a reconfig."""
    wanted = min(60, 1 + slots // SLOTS_PER_SECOND)
    return wanted if wanted > current or wanted < current * 0.6 else current


def _sweep() -> None:
    """Have the collector drop the ads that have outlived their own ClassAdLifetime.

    It does so after any invalidation, even one that matches nothing. By itself it looks once in
    CLASSAD_LIFETIME, which has to stay long for nodes that are not ours.
    """
    for command, kind in (("STARTD", "Machine"), ("SCHEDD", "Scheduler"), ("SUBMITTOR", "Submitter")):
        SWEEP.write_text(f'MyType = "Query"\nTargetType = "{kind}"\nRequirements = false\n')
        condor.run("condor_advertise", f"INVALIDATE_{command}_ADS", str(SWEEP))


def run(reconfigure: Callable[[], bool]) -> None:
    current = 1
    while True:
        time.sleep(PERIOD)
        with suppress(OSError):  # the volume may be full for a while
            _sweep()
            slots = condor.run("condor_status", "-format", "%s\n", "SlotType")
            if slots.ok and (wanted := interval(len(slots.output.splitlines()), current)) != current:
                PACE.write_text(f"CONDORBOX_PACE = {wanted}\n")
                current = wanted if reconfigure() else current
