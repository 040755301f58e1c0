"""Keep jobs from the workers that this submit node cannot reach, until it can. config.d/75-unreachable.conf says how.

Nothing is checked until a claim fails. Then every worker is, since one that is cut off is seldom alone.
"""

import os
import queue
import random
import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NoReturn

from entrypoint.condor import addresses, tools
from entrypoint.system import files, paths
from entrypoint.system.messages import say

SYMPTOM = b"REQUEST_CLAIM"  # in the schedd's log, when one fails
NO_CONTACT = re.compile(r"CEDAR:6001|Timed out requesting")  # others fail on sound workers too, as for a stale match
PLAIN = re.compile(r"<[][\w.:?&=+%#/-]+>")  # a worker chooses its address, and it goes into our config
FILE = paths.RUN / "unreachable.conf"
PERIOD, PINGS = 5, 8


def named(listed: Iterable[str], lines: Iterable[str]) -> set[str]:
    """The addresses that these lines mention, though not one whose daemon has since been replaced."""
    mentioned = {_identity(address) for line in lines for address in PLAIN.findall(line)}
    return {address for address in listed if _identity(address) in mentioned}


def _identity(address: str) -> tuple[str, str]:
    return addresses.endpoint(address), addresses.daemon(address)


def _responds(address: str) -> bool:
    """Through its broker, if it has one. A refusal will do, since a claim brings its own credential."""
    verbose = os.environ | {"_CONDOR_TOOL_DEBUG": "D_SECURITY:2"}
    ping = tools.run("condor_ping", "-address", address, "-debug", "READ", environment=verbose, timeout=PERIOD)
    return ping.ok or "server responded with:" in ping.errors


class Watch:
    def __init__(self, failures: queue.SimpleQueue[bytes], reconfigure: Callable[[], bool]) -> None:
        self.failures, self.reconfigure = failures, reconfigure
        self.avoided: set[str] = set()  # kept here, so that it outlives a restart of the task

    def run(self) -> NoReturn:
        while True:
            lines = []
            with suppress(queue.Empty):
                lines.append(self.failures.get(timeout=PERIOD if self.avoided else None))
            lines += [self.failures.get() for _ in range(self.failures.qsize())]
            workers = tools.run("condor_status", "-constraint", 'SlotType != "Dynamic"', "-af", "MyAddress")
            if workers.ok:
                listed = set(filter(PLAIN.fullmatch, workers.output.splitlines()))
                self._check(listed, [line.decode(errors="replace") for line in lines])

    def _check(self, listed: set[str], lines: list[str]) -> None:
        failed, lost = named(listed, lines), named(listed, filter(NO_CONTACT.search, lines))
        self._avoid(self.avoided | lost)  # at once, or the job is matched there again
        if not (failed or self.avoided):
            return
        cut_off = addresses.unreachable(listed) if self.avoided else set()
        doubtful = sorted((self.avoided & listed | failed) - cut_off)
        tried = random.sample(doubtful, min(PINGS, len(doubtful)))
        with ThreadPoolExecutor(PINGS) as threads:
            silent = {each for each, fine in zip(tried, threads.map(_responds, tried), strict=True) if not fine}
        self._avoid(self.avoided & listed - set(tried) | cut_off | silent)

    def _avoid(self, wanted: set[str]) -> None:
        listing, changed = " ".join(sorted(wanted)), wanted != self.avoided
        if changed:
            files.replace_text(FILE, f"CONDORBOX_UNREACHABLE = {listing}\n")
            self.reconfigure()
            for each in sorted(wanted - self.avoided):
                say(f"cannot reach the worker at {addresses.endpoint(each)}; it gets no jobs until it answers")
            self.avoided = wanted
        if changed or wanted:
            # It lapses, as it would otherwise outlive this container.
            lapsing = f'time() < {int(time.time()) + 120} ? "{listing}" : ""'
            tools.run("condor_qedit", "-constraint", "JobUniverse == 11 && JobStatus == 1", "AvoidedWorkers", lapsing)
