"""Which job each shadow has, and how it fares, as the shadows' log tells."""

import queue
import re
import threading
from dataclasses import dataclass

from entrypoint.system import processes

_LINE = re.compile(r"\((\d+\.\d+)\) \((\d+)\): (.*)")


@dataclass
class Shadow:
    job: str
    pid: int
    is_disconnected: bool = False
    has_failed: bool = False  # to reach the job's startd again


class Shadows:
    def __init__(self) -> None:
        self.by_pid: dict[int, Shadow] = {}
        self.parallel: set[str] = set()
        self.lock = threading.Lock()
        self.lost = queue.SimpleQueue[str]()  # jobs that have lost their worker
        self.ending = queue.SimpleQueue[str]()  # parallel jobs that are being taken off their workers

    def hear(self, raw: bytes) -> None:
        line = raw.decode(errors="replace")
        self.parallel.update(re.findall(r"Initializing a PARALLEL shadow for job (\d+\.\d+)", line))
        if not (found := _LINE.search(line)):
            return
        job, pid, text = found[1], int(found[2]), found[3]
        with self.lock:
            shadow = self.by_pid.get(pid)
            if not shadow or shadow.job != job or text.startswith("Reconnect SUCCESS"):
                shadow = self.by_pid[pid] = Shadow(job, pid)
        shadow.is_disconnected |= text.startswith("Attempting to locate disconnected starter")
        shadow.has_failed |= text.startswith("locateStarter(): ")
        if text.startswith("Reconnect FAILED"):
            self.lost.put(job)
        if job in self.parallel and text.startswith("Sending DEACTIVATE_CLAIM"):
            self.parallel.discard(job)
            self.ending.put(job)

    def alive(self) -> dict[str, Shadow]:
        """By job."""
        with self.lock:
            pids = set(processes.find("condor_shadow")) if self.by_pid else set()
            self.by_pid = {pid: shadow for pid, shadow in self.by_pid.items() if pid in pids}
            return {shadow.job: shadow for shadow in self.by_pid.values()}
