"""How the head's cost grows: with real workers, and with copies of a real worker's ad."""

import sys
import time

from benchmarks.footprint import load
from benchmarks.latency import run_jobs, submit, timed, warm_up
from benchmarks.sides import Side

SETTLE_SECONDS = 20  # for the head to choose its pace

# Each copy reports every 30 s, as a worker does, and takes no job. The negotiator still has to look at it.
ADVERTISE = """
import htcondor2, subprocess, sys, time
ad = htcondor2.Collector().query(htcondor2.AdType.Slot, "PartitionableSlot")[0]
ad["START"] = False
del ad["LastHeardFrom"]  # the collector would keep it, and let the copies expire
text = ad.printOld()
with open("/tmp/ads", "w") as file:
    for n in range(int(sys.argv[1])):
        print(text.replace(ad["Machine"], f"copy{n}"), file=file)
while True:
    started = time.time()
    subprocess.run(["condor_advertise", "-multiple", "UPDATE_STARTD_AD", "/tmp/ads"])
    time.sleep(max(0, started + 30 - time.time()))
"""


def _row(title: str, side: Side) -> list[str]:
    time.sleep(SETTLE_SECONDS)
    cycle = int(side.sh("condor_config_val NEGOTIATOR_INTERVAL", "head"))
    window = 30 * (1 + cycle // 30)  # whole rounds of reports, and at least one cycle
    nodes = [side.pool["head"], side.pool["submit"]]
    ((idle, _), _) = load(nodes, window)
    side.sh(submit("request_cpus = 99", 5000))
    (busy, memory), (queue, queue_memory) = load(nodes, window)
    figures = (idle, busy, memory, queue, queue_memory, timed(lambda: run_jobs(side)))
    row = [title, str(cycle), *(f"{figure:.1f}" for figure in figures)]
    print(*row, file=sys.stderr)
    return row


def measure(_rounds: int) -> list[list[str]]:
    rows = [
        [
            "Pool",
            "Matching every, s",
            "Idle head, %",
            "Head with the queue, %",
            "Head, MB",
            "Submit, %",
            "Submit, MB",
            "One more job, s",
        ]
    ]
    for workers in (5, 50):
        side = Side("sandbox")
        with side.pool:
            warm_up(side)
            for n in range(3, workers + 1):
                side.start(f"worker{n}")
            side.wait_for_workers(workers)
            run_jobs(side, 2 * workers)
            rows.append(_row(f"{workers} real workers", side))
    for slots in (100, 1000, 10000):
        side = Side("sandbox")
        with side.pool:
            warm_up(side)
            python = "setsid /opt/htcondor/libexec/python3 /tmp/advertise.py"
            side.pool["worker1"].sh(f"cat >/tmp/advertise.py; {python} {slots - 2} >/dev/null 2>&1 &", input=ADVERTISE)
            side.wait_for_workers(slots)
            rows.append(_row(f"{slots:,} simulated workers", side))
    return rows
