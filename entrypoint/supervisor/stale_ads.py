"""Have the collector drop the ads that have outlived their own ClassAdLifetime.

It does so after any invalidation, even one that matches nothing. By itself it looks once in
CLASSAD_LIFETIME, which has to stay long for nodes that are not ours.
"""

import time
from typing import NoReturn

from entrypoint.condor import tools
from entrypoint.system import paths

PERIOD = 15
QUERY = paths.RUN / "sweep.ads"


def sweep() -> NoReturn:
    while True:
        time.sleep(PERIOD)
        for command, kind in (("STARTD", "Machine"), ("SCHEDD", "Scheduler"), ("SUBMITTOR", "Submitter")):
            QUERY.write_text(f'MyType = "Query"\nTargetType = "{kind}"\nRequirements = false\n')
            tools.run("condor_advertise", f"INVALIDATE_{command}_ADS", str(QUERY))
