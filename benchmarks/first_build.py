"""The first build. Each runs in an engine of its own that has no image."""

from functools import partial

from benchmarks.latency import spread, timed
from tests.support import bases, engines
from tests.support.pools import Pool
from tests.support.shell import condorbox

BUILDS = {
    "All images on the default base": [],
    "The runtime alone": ["--role=init"],
    f"The runtime for {bases.OTHER_ARCHITECTURE}": ["--role=init", f"--platform=linux/{bases.OTHER_ARCHITECTURE}"],
}


def first_build(arguments: list[str]) -> float:
    with Pool() as pool:
        engine = engines.Engine(pool, "overlay2")
        return timed(partial(condorbox, "build", "--debian-from=mirror", *arguments, env=engine.env))


def measure(rounds: int) -> list[list[str]]:
    rows = ([title, spread([first_build(arguments) for _ in range(rounds)], 0)] for title, arguments in BUILDS.items())
    return [["Seconds", "condorbox"], *rows]
