"""Copy what the daemons log to the container's output, and pass chosen lines to the tasks that wait for them."""

import os
import queue
import re
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import BinaryIO, NoReturn

from condorbox.rules.messages import plain
from entrypoint.condor.phrases import Phrase

# These two log every poll and every query. Only their troubles are copied; the files keep the rest.
CHATTY = ("CollectorLog", "NegotiatorLog")
NOTEWORTHY = re.compile(r"\*\* condor_|DENIED|ERROR[ :]|WARNING|[Ff]ail|Inserting|Removing stale|Matched ")
# Lines that are not worth copying. These patterns only tidy the output, and steer nothing.
ROUTINE = re.compile(
    r"\*\*\*\*\*\*|\*\* (?!condor_)|Using (local )?config source|    /\S+$|config Macros|CLASSAD_CACHING"
    r"|Daemon Log is logging|private command socket|SharedPortEndpoint|to the submitter map"
    r"|potential dedicated resources|About to update statistics|^\w+ = |Can't receive command request"
    r"|Negotiating for Submitter|Negotiation ended|Finished negotiating|Waiting for \S+ to appear"
    r"|unregister_family.*No family"  # the job's processes have all gone already
    r"|setup as transform rule|^\t([A-Z]{3,} |if |endif)"  # at each reconfig
    r"|Job P(re|ost)Cmd: |About to exec P(re|ost) script"
    r"|locateStarter\(\): (ClaimId|No starter)"  # it holds the claim's secret, and the next line says the rest
    r"|ERROR in transform \w+ : $"  # logged, with no error, for every transform that works
    r"|exited but not yet been reaped|Failed to send graceful kill"  # parallel/workaround_spinning_starters.py
    r"|sec aggregating on "  # for each of the autoscaler's rounds
    r"|job_transforms for "  # for every job, however many are submitted
    r"|TransferQueueManager (stats|upload|download)"  # every second, for hours after a transfer
    r"|Keep calm and |Carrying on according to guidance"  # for every job: see config.d/60-speed.conf
)
# Bookkeeping, not events.
SILENT = ("ProcLog", "XferStatsLog", "MatchLog")
PERIOD = 0.5
HURRIED_PERIOD, HURRIED_SECONDS = 0.02, 5


class Logs:
    def __init__(self, folder: Path) -> None:
        self.folder, self.copying = folder, threading.Lock()
        self.files: dict[str, tuple[int, BinaryIO]] = {}
        self.listeners: list[tuple[Phrase, str, Callable[[re.Match[str]], None]]] = []
        self.hurried_until = 0.0
        self._open_new()
        for _, file in self.files.values():
            file.seek(0, os.SEEK_END)  # an earlier start's lines

    def listen(self, phrase: Phrase, take: Callable[[re.Match[str]], None], having: str = "") -> None:
        """Pass on each line that has this phrase, and also that text."""
        self.listeners.append((phrase, having, take))

    def alarm(self, *phrases: Phrase, having: str = "") -> threading.Event:
        event = threading.Event()
        for phrase in phrases:
            self.listen(phrase, lambda _: event.set(), having)
        return event

    def lines(self, phrase: Phrase) -> queue.SimpleQueue[re.Match[str]]:
        found = queue.SimpleQueue[re.Match[str]]()
        self.listen(phrase, found.put)
        return found

    def hurry(self) -> None:
        """Read the logs far more often for a few seconds."""
        self.hurried_until = time.monotonic() + HURRIED_SECONDS

    def follow(self) -> NoReturn:
        while True:
            time.sleep(HURRIED_PERIOD if time.monotonic() < self.hurried_until else PERIOD)
            with self.copying:
                self._copy_all()

    def finish(self) -> None:
        """Copy the last lines. The lock is kept, since Python aborts if it exits while a thread is writing."""
        self.copying.acquire()
        with suppress(OSError):  # `follow` has reported it
            self._copy_all()

    def _copy_all(self) -> None:
        self._open_new()
        for name, (_, file) in self.files.items():
            self._copy(name, file)

    def _open_new(self) -> None:
        """Open new logs, and finish those that were rotated away."""
        for entry in os.scandir(self.folder):
            inode, file = self.files.get(entry.name, (None, None))
            if entry.name.endswith("Log") and entry.name not in SILENT and inode != entry.inode():
                with suppress(OSError):
                    self.files[entry.name] = entry.inode(), open(os.open(entry, os.O_NOFOLLOW), "rb")  # noqa: SIM115
                    if file:
                        self._copy(entry.name, file)
                        file.close()

    def _copy(self, name: str, file: BinaryIO) -> None:
        lines = list(map(os.fsdecode, file.read().splitlines()))
        for line, (phrase, having, take) in product(lines, self.listeners):
            if phrase.log == name and having in line and (found := phrase.search(line)):
                take(found)
        lines = [line for line in lines if not ROUTINE.search(line)]
        if name in CHATTY:
            lines = [line for line in lines if NOTEWORTHY.search(line)]
        if lines:
            with suppress(OSError):  # nobody may be reading
                sys.stdout.buffer.writelines(f"{name}: {plain(line)}\n".encode() for line in lines)
                sys.stdout.buffer.flush()
