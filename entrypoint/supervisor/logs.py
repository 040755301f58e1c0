"""Copy what the daemons log to the container's output."""

import os
import queue
import re
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from entrypoint.system.messages import plain

# These two log every poll and every query. Only their troubles are copied; the files keep the rest.
CHATTY = ("CollectorLog", "NegotiatorLog")
NOTEWORTHY = re.compile(rb"\*\* condor_|DENIED|ERROR[ :]|WARNING|[Ff]ail|Inserting|Removing stale|Matched ")
# Every daemon, shadow and starter begins with a page of these.
ROUTINE = re.compile(
    rb"\*\*\*\*\*\*|\*\* (?!condor_)|Using (local )?config source|    /\S+$|config Macros|CLASSAD_CACHING"
    rb"|Daemon Log is logging|private command socket|SharedPortEndpoint|to the submitter map"
    rb"|potential dedicated resources|About to update statistics|^\w+ = |Can't receive command request"
    rb"|Negotiating for Submitter|Negotiation ended|Finished negotiating|Waiting for \S+ to appear"
    rb"|unregister_family.*No family"  # the job's processes have all gone already
    rb"|setup as transform rule|^\t([A-Z]{3,} |if |endif)"  # at each reconfig
    rb"|Job P(re|ost)Cmd: |About to exec P(re|ost) script"
    rb"|locateStarter\(\): (ClaimId|No starter)"  # it holds the claim's secret, and the next line says the rest
    rb"|ERROR in transform \w+ : $"  # logged, with no error, for every transform that works
    rb"|exited but not yet been reaped|Failed to send graceful kill"  # workarounds/spinning_starters.py
    rb"|sec aggregating on "  # for each of the autoscaler's rounds
    rb"|job_transforms for "  # for every job, however many are submitted
)
# Bookkeeping, not events.
SILENT = ("ProcLog", "XferStatsLog", "MatchLog")
PERIOD = 0.5
HURRIED_PERIOD, HURRIED_SECONDS = 0.02, 5


class Logs:
    def __init__(self, folder: Path) -> None:
        self.folder, self.copying = folder, threading.Lock()
        self.files: dict[str, tuple[int, BinaryIO]] = {}
        self.watchers: list[tuple[str, bytes, Callable[[bytes], None]]] = []
        self.hurried_until = 0.0
        self._open_new()
        for _, file in self.files.values():
            file.seek(0, os.SEEK_END)  # an earlier start's lines

    def alarm(self, text: bytes) -> threading.Event:
        """An event that is set whenever the schedd logs this."""
        event = threading.Event()
        self.watch("SchedLog", text, lambda _: event.set())
        return event

    def lines(self, text: bytes, log: str = "SchedLog") -> queue.SimpleQueue[bytes]:
        """Each line of that log that has this text."""
        found = queue.SimpleQueue[bytes]()
        self.watch(log, text, found.put)
        return found

    def watch(self, log: str, text: bytes, take: Callable[[bytes], None]) -> None:
        """Pass on each line of that log that has this text."""
        self.watchers.append((log, text, take))

    def hurry(self) -> None:
        """Pass lines on at once, for a while."""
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
        lines = file.read().splitlines()
        for log, text, take in self.watchers:
            for line in lines if log == name else ():
                if text in line:
                    take(line)
        lines = [line for line in lines if not ROUTINE.search(line)]
        if name in CHATTY:
            lines = [line for line in lines if NOTEWORTHY.search(line)]
        if lines:
            with suppress(OSError):  # nobody may be reading
                sys.stdout.buffer.writelines(f"{name}: {plain(os.fsdecode(line))}\n".encode() for line in lines)
                sys.stdout.buffer.flush()
