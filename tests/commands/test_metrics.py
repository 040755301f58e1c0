"""The head's Prometheus endpoint."""

import re
from collections import Counter

from tests.support import gpus
from tests.support.nodes import HELD, IDLE, RUNNING
from tests.support.shell import debian_program, run, wait_for


def test_metrics_agree_with_the_tools(pool):
    def scrape(node):
        return submit.sh(f"wget -qO- http://{node.address}:9118/metrics", check=False)

    head = pool.start("head", env={"METRICS_PORT": "9118", "_CONDOR_METRICD_INTERVAL": "2"})
    silent = pool.start("head", "unasked")
    pool.start(
        "worker", options=[f"--volume={gpus.driver(pool.folder)}:/usr/lib/libcuda.so.1:ro"], env={"NUM_CPUS": "3"}
    )
    submit = pool.up(0)["submit"]
    submit.script("sleep 300", "request_gpus = 1", queue="queue 5").wait_for_status(*[RUNNING] * 2, *[IDLE] * 3)
    submit.script("true", "hold = true")

    states = Counter(submit.as_user("condor_q -af JobStatus").split())
    names = {IDLE: "idle", RUNNING: "running", HELD: "held"}
    expected = Counter({f'htcondor_jobs{{state="{names[n]}",submit="submit"}}': count for n, count in states.items()})
    wait_for("the slots", lambda: submit.as_user("condor_status -af State").count("Claimed") == 2)
    for state, cpus, cards in map(str.split, submit.as_user("condor_status -af State Cpus GPUs").splitlines()):
        for name, amount in (("slots", 1), ("cpus", cpus), ("gpus", cards)):
            expected[f'htcondor_{name}{{state="{state.lower()}"}}'] += int(amount)

    def published():
        return {
            name: float(value) for name, value in re.findall(r"^(htcondor_[^m]\S+) (\S+)$", scrape(head), re.MULTILINE)
        }

    wait_for(f"the metrics to be {expected}", lambda: published() == dict(expected), 60, pause=2)
    run(debian_program("prometheus", "promtool"), "check", "metrics", input=scrape(head) + "\n")
    assert scrape(silent) == ""
