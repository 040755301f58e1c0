"""Ask every node of a pool what is wrong."""

from collections.abc import Iterator
from dataclasses import dataclass

from condorbox.pool.pool import Pool, name_flag, with_name_flag
from condorbox.reports import status
from condorbox.rules import file_servers
from condorbox.rules.layout import NODE


@dataclass(frozen=True)
class Report:
    node: str
    healthy: bool
    lines: list[str]


def examine(pool: Pool) -> Iterator[Report]:
    if silence := file_servers.silence(share.source for share in pool.options().share):
        yield Report(pool.name, False, [f"Problem: {silence}"])
        return  # every other question would wait for it
    if outdated := pool.outdated_folders():
        yield Report(pool.name, False, [f"Problem: {line}" for line in outdated.values()])
    seen: set[str] = set()
    for node in pool.nodes():
        if node.state != "running":
            flag = name_flag(pool.name)
            fix = f"Read `condorbox logs {pool.hostname(node)}{flag}`, then run `condorbox up{flag}`."
            yield Report(node.name, False, [f"It is not running. {fix}"])
            continue
        result = pool.engine.execute(node.name, [NODE, "doctor"])
        # The head and the submit node both see a job's trouble, and a worker's.
        lines = [line for line in result.output.splitlines() if line not in seen]
        seen |= {line for line in lines if line.startswith(("Problem: job ", "Problem: worker ", "Note: "))}
        yield Report(node.name, not result.status, [with_name_flag(line, pool.name) for line in lines])
    for each in (each for each in status.beyond_the_queue(pool) if each.failed):
        count = f"{each.failed:,} of {each.user}'s tasks failed in the last day"
        yield Report(
            pool.name, True, [f"{count}. They can see why with: condorbox jobs --failed{name_flag(pool.name)}"]
        )


def explain(pool: Pool, job: str) -> Report:
    result = pool.engine.execute(pool.submit_node, [NODE, "doctor", job])
    lines = [with_name_flag(line, pool.name) for line in result.output.splitlines()]
    return Report(pool.submit_node, not result.status, lines)
