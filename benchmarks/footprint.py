"""What a node costs: to start, and to keep idle."""

import os
import time
from collections.abc import Sequence

import docker

from benchmarks.latency import run_jobs, spread
from benchmarks.sides import Side
from tests.support.pools import Container

IDLE_SECONDS = 45
FLOOR = """
    python="/opt/htcondor/libexec/python3 -I -B -X utf8"
    library() {
        ours="('entrypoint', 'condorbox')"
        $python -c "import sys, $1; print(*(m for m in sys.modules if not m.startswith($ours)), sep=',')"
    }
    first=$(library entrypoint.commands.start) second=$(library entrypoint.commands.supervise)
    cut -d ' ' -f 1 /proc/uptime
    $python -c "import $first"; condor_config_val LOG >/dev/null; $python -c "import $second"
    cut -d ' ' -f 1 /proc/uptime
    """


def load(nodes: Sequence[Container], seconds: float = IDLE_SECONDS) -> list[tuple[float, float]]:
    """Each one's share of a core over that time, in percent, and then its private memory in MB."""
    api = docker.from_env().api

    def read(node: Container) -> tuple[float, float, float]:
        stats = api.stats(node.container, stream=False, one_shot=True)
        memory = stats["memory_stats"]["stats"]
        return time.monotonic(), stats["cpu_stats"]["cpu_usage"]["total_usage"], memory.get("anon", memory.get("rss"))

    before = list(map(read, nodes))
    time.sleep(seconds)
    after = list(map(read, nodes))
    return [((b[1] - a[1]) / 1e7 / (b[0] - a[0]), b[2] / 1e6) for a, b in zip(before, after, strict=True)]


def entrypoint_seconds(side: Side, name: str) -> float:
    """From the entrypoint's first line to the master's start, on a machine with nothing else to do."""
    role = name.rstrip("0123456789")
    stamp = ["/opt/htcondor/libexec/sh", "-c", f"cat /proc/uptime >/tmp/began; exec condorbox-node {role}"]
    node = side.pool.start(role, name, command=stamp)
    time.sleep(3)
    began, ticks = node.sh("cut -d ' ' -f 1 /tmp/began; cut -d ' ' -f 22 /proc/$(pidof condor_master)/stat").split()
    return int(ticks) / os.sysconf("SC_CLK_TCK") - float(began)


def floor_seconds(node: Container) -> float:
    """A start with none of our code: two Pythons that import what ours do, and HTCondor's check of its config."""
    began, ended = map(float, node.sh(FLOOR).split())
    return ended - began


def measure(rounds: int) -> list[list[str]]:
    names = ("head", "submit", "worker1")
    starts, floors, loads = [], [], []
    for _ in range(rounds):
        side = Side("sandbox")
        with side.pool:
            starts.append([entrypoint_seconds(side, name) for name in (*names, "worker2")])
            floors.append(floor_seconds(side.pool["head"]))
            run_jobs(side)
            loads.append(load([side.pool[name] for name in names]))
    rows = [["Node", "Start, s", "Idle CPU, % of a core", "Private memory, MB"]]
    for n, name in enumerate(names):
        cpu, memory = zip(*(sample[n] for sample in loads), strict=True)
        rows.append(
            [name.rstrip("1").title(), spread([start[n] for start in starts], 2), spread(cpu, 2), spread(memory)]
        )
    rows.append(["A start with none of our code", spread(floors, 2), "", ""])
    return rows
