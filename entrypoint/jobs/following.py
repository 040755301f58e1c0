"""Read a job's output, and follow it until the job ends."""

import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import count, takewhile

from condorbox.jobs.model import (
    ACTIVE,
    RUNNING,
    STDERR,
    SUCCEEDED,
    WAITING,
    Answer,
    Note,
    Output,
    Restarted,
)
from condorbox.rules.messages import Problem
from entrypoint.jobs import finding, folder, freshness
from entrypoint.jobs.listing.records import Attempt
from entrypoint.jobs.waiting import Pace, Reasons
from entrypoint.system import paths
from entrypoint.wrappers.workaround_repeated_tail import mended

CHUNK = 256 * 1024


class Stream:
    """One task's stdout or stderr. It is read from its file, or from its worker until the file has come."""

    def __init__(self, name: str) -> None:
        self.name, self.passed, self.stale_before = name, 0, 0
        self.tail: subprocess.Popen[bytes] | None = None
        self.tailed, self.tail_at = 0, 0.0

    def from_file(self, task: Attempt) -> Iterator[Output]:
        path = getattr(task, self.name)
        try:
            with open(freshness.open_output(path), "rb", buffering=0) as file:
                facts = os.fstat(file.fileno())
                if task.state == RUNNING and facts.st_mtime < self.stale_before:
                    return
                left = facts.st_size - file.seek(self.passed)  # what comes later waits for the other stream
                while left > 0 and (data := file.read(CHUNK)):
                    self.passed, left = self.passed + len(data), left - len(data)
                    yield Output(self.name, data)
        except FileNotFoundError:
            if task.exit_code is not None:
                raise Problem(f"{path} is gone, so the output of task {task.job}.{task.task} is lost") from None

    def from_worker(self, task: Attempt, *, follow: bool) -> Iterator[Output]:
        """condor_tail asks the starter, and gives the worker no way into this node. Each one begins at the start."""
        if not self.tail and time.monotonic() > self.tail_at:
            options = ["-maxbytes", str(2**62), *["-follow"] * follow, *["-stderr"] * (self.name == STDERR)]
            command = [str(paths.LIBEXEC / "condor_tail"), *mended([*options, finding.condor_id(task)])]
            self.tail = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            self.tailed = 0
        if self.tail and self.tail.stdout:
            os.set_blocking(self.tail.stdout.fileno(), not follow)
            with suppress(BlockingIOError):
                while data := os.read(self.tail.stdout.fileno(), CHUNK):
                    new, self.tailed = data[max(0, self.passed - self.tailed) :], self.tailed + len(data)
                    self.passed += len(new)
                    yield from [Output(self.name, new)] * bool(new)
                self.close()

    def read(self, task: Attempt, *, follow: bool) -> Iterator[Output]:
        if task.state == RUNNING and task.is_transferred:
            yield from self.from_worker(task, follow=follow)
        elif task.state != WAITING and task.output:
            yield from self.from_file(task)

    def start_over(self, began: int) -> None:
        """Until the new run's starter has opened the file, that still holds what the last run wrote."""
        self.close()
        self.passed, self.stale_before = 0, began

    def close(self) -> None:
        if self.tail:
            with self.tail:
                self.tail.kill()
            self.tail, self.tail_at = None, time.monotonic() + 1


def _size(path: str) -> int:
    with suppress(OSError):
        return os.stat(path).st_size
    return 0


class Follower:
    def __init__(self, job: str) -> None:
        self.job, self.pace = job, Pace()
        self.whole, self.tasks = finding.own(job, "read its output")
        self.log = f"{self.tasks[0].folder}/{folder.LOG}"  # which `run` has, and which grows with each event
        self.logged, self.reasons = _size(self.log), Reasons()

    def _pause(self) -> None:
        time.sleep(0.005 if self.pace.age < 2 else 0.05)
        has_news = len(self.tasks) == 1 and _size(self.log) != self.logged
        if has_news or time.monotonic() > self.pace.next_at:
            self.logged = _size(self.log)
            self.whole, self.tasks = self.pace.look(lambda: finding.find(self.job), 3) or (self.whole, self.tasks)

    def _task(self, position: int, names: Sequence[str]) -> Iterator[Answer]:
        task = self.tasks[position]
        with ExitStack() as stack:
            streams, run = [stack.enter_context(closing(Stream(name))) for name in names], None
            while True:
                if task.state != WAITING and run != task.began:
                    if run and (task.starts > 1 or any(stream.passed for stream in streams)):
                        yield Restarted(f"{task.job}.{task.task}")
                        for stream in streams:
                            stream.start_over(task.began)
                    run = task.began
                for stream in streams:
                    yield from stream.read(task, follow=True)
                if task.state not in ACTIVE:
                    return
                yield from self.reasons.news(self.whole, task)
                self._pause()
                if position >= len(self.tasks):  # it was cancelled before HTCondor had made it
                    return
                task = self.tasks[position]

    def follow(self, names: Sequence[str]) -> Iterator[Answer]:
        for position in takewhile(lambda position: position < len(self.tasks), count()):
            yield from self._task(position, names)
        finding.refresh_results(self.tasks)
        yield self.whole
        yield from [finding.public(each) for each in self.tasks if each.state != SUCCEEDED][:1]
        yield from finding.failures(self.tasks)


def read(job: str, names: Sequence[str]) -> Iterator[Answer]:
    """What it has written so far."""
    whole, tasks = finding.own(job, "read its output")
    if all(getattr(task, name) == os.devnull for task in tasks for name in names):
        raise Problem(f"job {job} does not save that output. Its submit file has to name a file with `{names[0]}`")
    for task in tasks:
        for name in names:
            with closing(Stream(name)) as stream:
                yield from stream.read(task, follow=False)
    if unfinished := whole.count(*ACTIVE):
        yield Note(f"job {job} has {unfinished:,} unfinished task{'s' * (unfinished > 1)}. For the rest, add --follow")


def tail(task_id: str, name: str, most: int) -> bytes:
    """The last bytes that one task has written."""
    _, (task,) = finding.own(task_id, "read its output")
    if task.state != RUNNING or not task.is_transferred:
        return finding.end_of(getattr(task, name), most) if task.state != WAITING else b""
    options = ["-maxbytes", str(most), *["-stderr"] * (name == STDERR), finding.condor_id(task)]
    with suppress(subprocess.TimeoutExpired):
        return subprocess.run([paths.LIBEXEC / "condor_tail", *options], capture_output=True, timeout=5).stdout
    return b""
