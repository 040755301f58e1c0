"""Run the chart's autoscaler until it is stopped. It keeps nothing between starts."""

import json
import signal
import sys
import time
from pathlib import Path
from typing import NoReturn

from entrypoint.condor import pool
from entrypoint.kube.autoscaler import Autoscaler
from entrypoint.system.messages import one_line, say

PERIOD = 2


def run(description: str) -> NoReturn:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    autoscaler, last_error = Autoscaler(json.loads(Path(description).read_text())), ""
    while True:
        try:
            pool.reload_config()  # the head beside us writes it anew at each of its starts
            autoscaler.round()
            last_error = ""
        except Exception as error:  # whatever failed, the next round starts from scratch
            if one_line(error) != last_error:
                say(f"leaving the workers as they are for now: {one_line(error)}")
            last_error = one_line(error)
        time.sleep(PERIOD)
