"""Run the chart's autoscaler until it is stopped. It keeps nothing between starts."""

import json
import os
import time
from pathlib import Path
from typing import NoReturn

from condorbox.rules.messages import one_line, say
from entrypoint.condor import pool
from entrypoint.kube import metrics
from entrypoint.kube.autoscaler import Autoscaler
from entrypoint.settings import declarations

PERIOD, HURRIED_PERIOD = 2, 0.3


def run(description: str) -> NoReturn:
    autoscaler, last_error, last_round = Autoscaler(json.loads(Path(description).read_text())), "", 0.0
    if port := os.environ.get("METRICS_PORT"):
        metrics.serve(declarations.ALL["METRICS_PORT"].read(port), lambda: metrics.page(autoscaler.groups, last_round))
    while True:
        is_changing = False
        try:
            pool.reload_config()  # the head beside us writes it anew at each of its starts
            is_changing = autoscaler.round()
            last_error, last_round = "", time.time()
        except Exception as error:  # whatever failed, the next round starts from scratch
            if one_line(error) != last_error:
                say(f"leaving the workers as they are for now: {one_line(error)}")
            last_error = one_line(error)
        time.sleep(HURRIED_PERIOD if is_changing else PERIOD)
