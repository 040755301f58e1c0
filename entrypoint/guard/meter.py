"""Measure a job's peak memory and CPU time, and have its starter pass them to the queue: see config.d/54-usage.conf."""

import os
import re
import socket
import time
from collections.abc import Sequence
from contextlib import suppress

from entrypoint.guard import jobs, procfs, usage, workaround_dropped_updates
from entrypoint.guard.jobs import RunningJob
from entrypoint.guard.procfs import Process, Times
from entrypoint.system.limits import MIB

FIRST_LOOK_SECONDS = 0.2  # a job that ends sooner is not worth a survey
NEXT_LOOK_SECONDS = 0.1  # after a look that finds it larger. Each look that does not doubles the pause
SMALL = 16 * MIB  # every job grows to about this, so that is no reason to look again
COUNTED_BYTES = 32 * 1024 * MIB  # what usage.memory gets through in a second, at the least
SPARE_SECONDS = 0.1  # a count may take this long even when the worker is nearly full
ANSWER_SECONDS = 1
CHIRP_CONFIG = re.compile(r"(127\.0\.0\.1|::1) ([0-9]{1,5}) ([a-z]+)\n")  # the starter's address, port and cookie


def _total(times: Sequence[Times]) -> Times:
    return sum(user for user, _ in times), sum(system for _, system in times)


class Meter:
    def __init__(self, job: RunningJob) -> None:
        """Make it before the job starts, since the job can rewrite the file that says where its starter listens."""
        self.job, self.peak, self.mapped, self.told = job, 0, 0, 0
        self.started_at, self.grew_at = time.monotonic(), -float("inf")
        self.look_at = self.started_at + FIRST_LOOK_SECONDS
        self.before = procfs.times(job.starter)[1]  # it has run file transfers
        self.living: dict[int, Times] = {}
        self.departed: Times = (0, 0)
        self.cpu: Times = (0, 0)
        self.link: socket.socket | None = None
        self.chirp = CHIRP_CONFIG.fullmatch(self._file("../user/.chirp.config"))

    def _file(self, name: str) -> str:
        with suppress(OSError):
            return jobs.text(self.job.scratch / name, 256)
        return ""

    def measure(self, family: Sequence[Process], files: int, seconds: float) -> None:
        """`files` is what the job keeps in /dev/shm. The worker cannot run out of memory within `seconds`."""
        now, earlier_peak = time.monotonic(), self.peak
        # The kernel keeps each process's own peak, but counts in the files that it has mapped.
        self.mapped = max([self.mapped, *(process.mapped for process in family)])
        self.peak = max([self.peak, *(process.peak - self.mapped for process in family)])
        together = usage.memory_at_most(family, files)
        if together < COUNTED_BYTES * max(seconds, SPARE_SECONDS):
            for _ in range(2):  # as in Guard._memory
                if together > 1.02 * self.peak:
                    together = min(together, usage.memory(family, files))
            self.peak = max(self.peak, together)
        if self.peak > max(earlier_peak + MIB, SMALL):
            self.grew_at = now
        self.look_at = now + max(NEXT_LOOK_SECONDS, now - max(self.started_at, self.grew_at))
        # A parent has the time of the children that it has waited for. An orphan's is known only from these looks.
        times = {process.pid: procfs.times(process.pid) for process in family}
        self.departed = _total([self.departed, *(own for pid, own in self.living.items() if pid not in times)])
        self.living = {pid: own for pid, (own, _) in times.items()}
        waited = _total([each for pair in times.values() for each in pair])
        self.cpu = max(self.cpu, waited, _total([self.departed, *self.living.values()]), key=sum)

    def finish(self) -> None:
        """The job has ended, so its starter has its time. The wrapper of `condorbox run` leaves its exact peak."""
        if noted := re.fullmatch(r"\s*([0-9]{1,15})\s*", self._file(".condor_peak")):
            self.peak = max(self.peak, min(1024 * int(noted[1]) - self.mapped, self.job.worker_memory))
        user, system = procfs.times(self.job.starter)[1]
        self.cpu = max(self.cpu, (user - self.before[0], system - self.before[1]), key=sum)

    def tell(self, peak: int, *, is_last: bool) -> None:
        """A starter may be stuck, so only the last report waits for it."""
        figures: dict[str, float] = {"PeakMemory": max(1, -(-peak // MIB))}
        if is_last and not self.job.is_parallel:  # whose shadow adds up the nodes' times
            user, system = (ticks / os.sysconf("SC_CLK_TCK") for ticks in self.cpu)
            figures |= {"RemoteUserCpu": user, "RemoteSysCpu": system}
        if is_last or figures["PeakMemory"] > self.told:
            self.told = int(figures["PeakMemory"])
            requests = "".join(f"set_job_attr_delayed {name} {value}\n" for name, value in figures.items())
            if is_last:
                requests += workaround_dropped_updates.request(self.job, self.told)
            with suppress(OSError):
                self._send(requests, wait=is_last)

    def _send(self, requests: str, *, wait: bool) -> None:
        self.close()
        if self.chirp:
            host, port, cookie = self.chirp.groups()
            self.link = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
            self.link.settimeout(ANSWER_SECONDS)
            self.link.connect((host, min(int(port), 65535)))
            self.link.sendall(f"cookie {cookie}\n{requests}".encode())
            self.link.shutdown(socket.SHUT_WR)
            if wait:
                deadline = time.monotonic() + ANSWER_SECONDS
                while self.link.recv(256) and time.monotonic() < deadline:  # until the starter hangs up
                    pass

    def close(self) -> None:
        if self.link:
            self.link.close()
