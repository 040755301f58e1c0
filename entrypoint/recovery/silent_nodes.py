"""On the head: have the collector drop the ads that have outlived their own ClassAdLifetime.

It does so after any invalidation, even one that matches nothing. By itself it looks once in
CLASSAD_LIFETIME, which has to stay long for nodes that are not ours.
"""

import time
from typing import NoReturn

from entrypoint.condor import gone

PERIOD = 15


def sweep() -> NoReturn:
    while True:
        time.sleep(PERIOD)
        for command, kind in (("STARTD", "Machine"), ("SCHEDD", "Scheduler"), ("SUBMITTOR", "Submitter")):
            gone.invalidate(command, kind, "false")
