"""Be the command that a job runs: pass on its stdin and its output, cancel it on Ctrl-C, and end with its status."""

import errno
import os
import select
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from condorbox.jobs import stdin, views
from condorbox.jobs.interrupts import Interrupts
from condorbox.jobs.model import (
    FAILED,
    STDOUT,
    SUCCEEDED,
    Answer,
    Cancel,
    Failure,
    Feed,
    Job,
    Output,
    Queued,
    Restarted,
    Submit,
    Task,
)
from condorbox.jobs.session import Session
from condorbox.rules.messages import Problem, say

# By Linux's numbers, from 1. A laptop may have other numbers, or lack the signal.
SIGNALS = """HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU
    URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"""
NUMBERS = {name: number for number, name in enumerate(SIGNALS.split(), 1)} | {"RTMIN": 34, "RTMAX": 64}


def _write(descriptor: int, data: bytes) -> None:
    if sys.platform == "win32" and os.isatty(descriptor):  # a console takes UTF-8 only through Python's own stream
        console = (sys.stdout if descriptor == 1 else sys.stderr).buffer
        console.write(data)
        console.flush()
        return
    left = memoryview(data)
    while left:
        try:
            left = left[os.write(descriptor, left) :]
        except BlockingIOError:  # another program has made it non-blocking
            select.select([], [descriptor], [])


def write(output: Output) -> None:
    """Raises BrokenPipeError once the reader has gone."""
    try:
        _write(1 if output.stream == STDOUT else 2, output.data)
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:
            raise BrokenPipeError from None
        raise Problem(f"cannot write the job's output: {error.strerror}") from None


class Run:
    def __init__(self, session: Session) -> None:
        self.session, self.job = session, ""
        self.interrupts = Interrupts()
        self.is_fed = self.has_ended = False
        self.feeding_problem: Problem | None = None
        self.has_written = self.is_doubled = False

    def to_its_end(self, question: Submit) -> int:
        try:
            ending = list(self._pass_on(question))
        except KeyboardInterrupt:
            self._cancel()
            if self.feeding_problem:
                raise self.feeding_problem from None
            with suppress(OSError):  # the terminal may have gone
                say(f"job {self.job} is cancelled{self._how_to_fetch(question)}")
            return 128 + self.interrupts.number
        except BrokenPipeError:
            self._cancel()
            return 128 + NUMBERS["PIPE"]
        self.has_ended = True
        self.session.fetch(self.job)
        return self._status(ending)

    def _how_to_fetch(self, question: Submit) -> str:
        was_sent = bool(self.session.send and question.key)
        return f". To fetch what it wrote: {self.session.command(f'wait {self.job}')}" * was_sent

    def _pass_on(self, question: Submit) -> Iterator[Answer]:
        """Yield the answers that say how it ended."""
        try:
            for answer in self.session.answers(question):
                if isinstance(answer, Queued):
                    self.job = answer.job
                    self.interrupts.allow()
                    if question.has_stdin:
                        threading.Thread(target=self._feed, daemon=True).start()
                elif isinstance(answer, Output):
                    write(answer)
                    self.has_written |= answer.stream == STDOUT
                elif isinstance(answer, Restarted):
                    self._restart(answer.task)
                else:
                    yield answer
        except Problem as problem:
            goes_on = f". To pick job {self.job} up again: {self.session.command(f'output {self.job} --follow')}"
            raise Problem(f"{problem}{(goes_on + self._how_to_fetch(question)) * bool(self.job)}") from None

    def _feed(self) -> None:
        first = next(chunks := stdin.chunks(), None)
        self.is_fed = True
        try:
            list(self.session.ask(Feed(self.job), stdin.framed(chain([first] if first else [], chunks))))
        except Problem as problem:
            if not self.has_ended:
                self._give_up(str(problem))

    def _give_up(self, cause: str) -> None:
        """The job would wait for ever for the rest of its stdin."""
        self.feeding_problem = Problem(f"{cause}, so job {self.job} is cancelled. Have it read a file instead")
        if hasattr(signal, "pthread_kill"):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        else:
            signal.raise_signal(signal.SIGTERM)

    def _restart(self, task: str) -> None:
        if self.is_fed:
            self._give_up("its worker had to start it again, and stdin cannot be read twice")
        say(f"task {task} was interrupted, and has started again")
        self.is_doubled |= self.has_written and not sys.stdout.isatty()

    def _cancel(self) -> None:
        self.interrupts.is_held = True
        list(self.session.ask(Cancel(self.job)))

    def _status(self, ending: list[Answer]) -> int:
        job = next(answer for answer in ending if isinstance(answer, Job))
        task = next((answer for answer in ending if isinstance(answer, Task)), None)  # the first that did not succeed
        failures = [answer for answer in ending if isinstance(answer, Failure)]
        if sys.stderr.isatty():
            for line in views.advice(job):
                say(line)
        if self.is_doubled:
            clean = self.session.command(f"output {job.id}")
            raise Problem(
                f"stdout also has what the job wrote before it was interrupted. For only its last run: {clean}"
            )
        if not task or task.state == SUCCEEDED:
            return 0
        retry = next((f"retry {job.id} {each.retry}".strip() for each in failures if each.retry is not None), None)
        verdict = f"task {views.ending(task)}{f'. To run it again: {self.session.command(retry)}' if retry else ''}"
        verdict = f"{views.counts(job)}. The first: {verdict}" if job.count() > 1 else verdict
        if task.state != FAILED or not (task.exit_code or task.signal):
            raise Problem(verdict)
        if not task.exit_code or job.count() > 1:  # an exit code speaks for itself
            say(verdict)
        return task.exit_code or 128 + _number((task.signal or "").removeprefix("SIG"))


def _number(name: str) -> int:
    return NUMBERS.get(name) or int(name)
