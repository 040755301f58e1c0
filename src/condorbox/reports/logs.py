"""The output of a pool's nodes, as one stream."""

import heapq
import queue
import threading
from collections.abc import Iterator
from contextlib import suppress

from condorbox.engine import explained
from condorbox.pool.pool import Pool
from condorbox.rules.messages import Problem


def _merged_live(streams: list[Iterator[tuple[str, str]]]) -> Iterator[tuple[str, str]]:
    arrivals = queue.SimpleQueue[tuple[str, str] | None]()

    def pump(stream: Iterator[tuple[str, str]]) -> None:
        with suppress(Problem), explained():  # its container is gone
            for line in stream:
                arrivals.put(line)
        arrivals.put(None)

    for stream in streams:
        threading.Thread(target=pump, args=(stream,), daemon=True).start()
    for _ in streams:
        yield from iter(arrivals.get, None)


def lines(pool: Pool, node: str | None, *, follow: bool) -> Iterator[str]:
    """In the order of their times, and each after its node's name unless one node is named."""
    hosts = {each.name: pool.hostname(each) for each in pool.nodes()}
    chosen = {
        name: host for name, host in hosts.items() if not node or node.lower() in (name, host, host.partition("-")[0])
    }
    if not chosen:
        raise Problem(f"pool {pool.name} has no node {node!r}. Its nodes are: {', '.join(hosts.values())}")
    width = max(map(len, chosen.values()))

    def of(name: str) -> Iterator[tuple[str, str]]:
        prefix = f"{chosen[name]:{width}} | " if len(chosen) > 1 else ""
        return ((time, prefix + line) for time, line in pool.engine.log_lines(name, follow=follow))

    streams = list(map(of, chosen))
    return (line for _, line in (_merged_live(streams) if follow else heapq.merge(*streams)))
