"""How long things take on a head, a submit node and two workers, beside the baseline."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from benchmarks.sides import COLUMNS, OURS, THEIRS, Side

JOB = "executable = /bin/true\nrequest_disk = 1M\nlog = log\n"


def submit(extra: str = "", count: int = 1) -> str:
    return f"rm -f log; printf '{JOB}{extra}\\nqueue {count}\\n' >job.sub; await 'condor_submit job.sub'\n"


def run_jobs(side: Side, count: int = 1) -> None:
    side.sh(submit(count=count) + "condor_wait log")


def cold_start(side: Side) -> None:
    side.up()
    run_jobs(side)


def warm_up(side: Side) -> None:
    cold_start(side)
    side.wait_for_workers(2)


def queue_for_a_new_worker(side: Side) -> None:
    warm_up(side)
    side.sh(submit('requirements = Machine == "worker3"'))


def new_worker(side: Side) -> None:
    side.start("worker3")
    side.sh("await 'grep executing log'")


def dag(side: Side) -> None:
    chain = [f"JOB N{n} job.sub" for n in range(10)] + [f"PARENT N{n} CHILD N{n + 1}" for n in range(9)]
    text = "\n".join(chain)
    side.sh(f"echo '{text}' >chain.dag; condor_submit_dag chain.dag; condor_wait chain.dag.dagman.log")
    side.sh("grep 'EXITING WITH STATUS 0' chain.dag.dagman.out")


def lose_the_head(side: Side) -> None:
    warm_up(side)
    side.pool.vacate("head")


def head_returns(side: Side) -> None:
    side.start("head")
    side.wait_for_workers(2)


@dataclass(frozen=True)
class Scenario:
    title: str
    targets: Mapping[str, float]  # for each of our sides that it is run on: how many times sooner than the baseline
    prepare: Callable[[Side], None]
    act: Callable[[Side], None]


LATENCY = [
    Scenario(
        "From starting the pool to its first finished job", {"shared": 7, "sandbox": 7}, lambda _: None, cold_start
    ),
    Scenario("One job on a pool that is up", {"shared": 40, "sandbox": 25}, warm_up, run_jobs),
    Scenario("From starting a worker to its first job", {"sandbox": 15}, queue_for_a_new_worker, new_worker),
    Scenario("A chain of 10 jobs in DAGMan", {"shared": 25, "sandbox": 25}, warm_up, dag),
    Scenario("Until a moved head has its workers back", {"sandbox": 60}, lose_the_head, head_returns),
]
THROUGHPUT = [Scenario("500 empty jobs", {"shared": 3, "sandbox": 1}, warm_up, lambda side: run_jobs(side, 500))]
HEAD_START = 6  # seconds in which a baseline's containers start, and have the CPUs to themselves


def timed(act: Callable[[], object]) -> float:
    started = time.monotonic()
    act()
    return time.monotonic() - started


def sample(scenario: Scenario, name: str) -> float:
    side = Side(name)
    with side.pool:
        scenario.prepare(side)
        seconds = timed(lambda: scenario.act(side))
    print(f"{scenario.title}, {name}: {seconds:.2f} s", file=sys.stderr)
    return seconds


def spread(samples: Sequence[float], digits: int = 1) -> str:
    middle, low, high = (f"{value:.{digits}f}" for value in (statistics.median(samples), min(samples), max(samples)))
    return f"{middle} ({low} to {high})"


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else 'missed'}"


def _verdicts(scenario: Scenario, samples: Mapping[str, Sequence[float]]) -> Iterator[str]:
    for ours, target in scenario.targets.items():
        ratio = statistics.median(samples["baseline"]) / statistics.median(samples[ours])
        yield verdict(f"{ours} {target} times sooner, and is {ratio:.1f}", ratio >= target)


def compare(scenarios: Sequence[Scenario], rounds: int, alone: bool) -> list[list[str]]:
    """The sides take turns. A baseline that only waits on its timers goes on waiting during later turns."""
    waits = scenarios is LATENCY
    theirs = () if alone else THEIRS if waits else THEIRS[:1]
    pending: dict[tuple[str, str], list[Future[float]]] = {}
    with ThreadPoolExecutor(100) as threads:
        for scenario in list(scenarios) * rounds:
            for name in (*scenario.targets, *theirs):
                future = threads.submit(sample, scenario, name)
                pending.setdefault((scenario.title, name), []).append(future)
                if waits and name not in OURS:
                    time.sleep(HEAD_START)
                else:
                    future.result()
    sides = (*OURS, *theirs)
    rows = [["Seconds", *(COLUMNS[name] for name in sides), "Target"]]
    for scenario in scenarios:
        samples = {name: [each.result() for each in pending.get((scenario.title, name), ())] for name in sides}
        figures = (spread(samples[name]) if samples[name] else "" for name in sides)
        rows.append([scenario.title, *figures, "" if alone else "; ".join(_verdicts(scenario, samples))])
    return rows
