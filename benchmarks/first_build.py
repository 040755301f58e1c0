"""The first build, beside that of the first release. Each runs in an engine of its own that has no image."""

from collections.abc import Callable
from functools import partial

from benchmarks.latency import spread, timed
from tests.support import bases, engines, release
from tests.support.pools import Pool
from tests.support.shell import condorbox

FOREIGN = ["--role=init", f"--platform=linux/{bases.OTHER_ARCHITECTURE}"]
BUILDS = {"All images on the default base": [], "The runtime alone": ["--role=init"]}


def first_build(command: Callable[..., object], arguments: list[str]) -> float:
    with Pool() as pool:
        engine = engines.Engine(pool, "overlay2")
        return timed(partial(command, "build", "--debian-from=mirror", *arguments, env=engine.env))


def measure(rounds: int) -> list[list[str]]:
    first = partial(release.condorbox, commit=release.FIRST)
    rows = [["First build, seconds", "condorbox", f"Commit {release.FIRST}", "Target"]]
    for title, arguments in BUILDS.items():
        pairs = [[first_build(each, arguments) for each in (condorbox, first)] for _ in range(rounds)]
        rows.append([title, *(spread(times, 0) for times in zip(*pairs, strict=True)), "half"])
    foreign = [first_build(condorbox, FOREIGN) for _ in range(rounds)]
    return [*rows, [f"The runtime for {bases.OTHER_ARCHITECTURE}", spread(foreign, 0), "needs emulation", ""]]
