"""What the submit node costs, and how quick it stays, as jobs run and as its queue grows."""

import sys
import time
from itertools import pairwise

from benchmarks.footprint import load
from benchmarks.latency import run_jobs, spread, submit, timed, warm_up
from benchmarks.scale import SETTLE_SECONDS
from benchmarks.sides import Side

SIZES = {"sandbox": (0, 10_000, 30_000, 50_000), "shared": (50_000,)}
AT_ONCE = 20_000  # the most that one submit may add
RUNNING = 100
TARGETS = {"`condor_q`, s": 5, "`doctor`, s": 5, "A new job, s": 10}


def _new_job(side: Side) -> float:
    """To its start. It has the same owner as the rest."""
    seconds = timed(lambda: side.sh(submit() + "await 'grep executing log'"))
    side.sh("condor_wait log")
    return seconds


def _add(side: Side, count: int) -> None:
    for done in range(0, count, AT_ONCE):
        side.sh(submit("request_cpus = 999\\narguments = $(Process)\\nlog = many", min(AT_ONCE, count - done)))


def _row(side: Side, size: int, added: int, rounds: int) -> list[str]:
    adding = timed(lambda: _add(side, added))
    at_once = _new_job(side)
    time.sleep(SETTLE_SECONDS)
    ((cpu, memory),) = load([side.pool["submit"]], 15)
    said = f"(and {size - 1} more) fits no slot" if size else "No problems found"
    acts = (
        lambda: timed(lambda: side.sh(f"condor_q -totals | grep 'query: {size} jobs'")),
        lambda: timed(lambda: side.sh(f"condorbox-node doctor | grep '{said}'")),
        lambda: _new_job(side),
    )
    samples = zip(*([act() for act in acts] for _ in range(rounds)), strict=True)
    row = [f"{size:,}", side.name, f"{memory:.0f}", f"{cpu:.1f}", *map(spread, samples)]
    row += [f"{adding:.0f}", f"{at_once:.1f}"]
    print(*row, file=sys.stderr)
    return row


def _held_by(side: Side) -> tuple[float, float]:
    """The submit node's private memory in MB, and that with the kernel's own for it."""
    ((_, private),) = load([side.pool["submit"]], 0.1)
    kernel = "cat memory/memory.kmem.usage_in_bytes 2>/dev/null || sed -n 's/^kernel //p' memory.stat"
    return private, private + int(side.pool["submit"].sh(f"cd /sys/fs/cgroup; {kernel}")) / 1e6


def running_jobs(_rounds: int) -> list[list[str]]:
    side = Side("sandbox")
    with side.pool:
        side.pool.env["NUM_CPUS"] = str(RUNNING // 2)
        side.up()
        run_jobs(side)
        before = _held_by(side)
        side.sh(submit("executable = /bin/sleep\\narguments = 999\\nrequest_memory = 1", RUNNING))
        side.sh(f"await '[ $(grep -c executing log) = {RUNNING} ]'")
        private, whole = ((after - first) / RUNNING for first, after in zip(before, _held_by(side), strict=True))
    return [["", "MB", "With the kernel's memory, MB"], ["Each running job", f"{private:.2f}", f"{whole:.2f}"]]


def measure(rounds: int) -> list[list[str]]:
    rows = [["Queued", "Folder", "MB", "CPU, %", *TARGETS, "Adding them, s", "A job just after that, s"]]
    for name, sizes in SIZES.items():
        side = Side(name)
        with side.pool:
            warm_up(side)
            rows += [_row(side, size, size - before, rounds) for before, size in pairwise((0, *sizes))]
    return [*rows, ["Target", "", "", "", *map(str, TARGETS.values()), "", ""]]
