"""Let `run`, `wait` and `output --follow` carry on when a command of this machine replaces the submit node."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from condorbox.jobs.model import STDERR, STDOUT, Answer, Output, Question, Queued, Read, Submit, Wait
from condorbox.pool import lock, queue
from condorbox.pool.pool import Pool
from condorbox.rules.messages import Problem

DIFFERS = "the job has started again, and its output differs from what came before"


class Stream:
    """After a new start the output comes from its beginning, and what was passed on before is left out."""

    def __init__(self) -> None:
        self.passed = self.checksum = 0
        self.start_over()

    def start_over(self) -> None:
        self.read = self.read_checksum = 0

    def new_part(self, data: bytes) -> bytes:
        old, new = data[: (known := self.passed - self.read)], data[known:]
        self.read, self.read_checksum = self.read + len(old), zlib.crc32(old, self.read_checksum)
        if self.read == self.passed:
            if self.read_checksum != self.checksum:
                raise Problem(DIFFERS)
            self.read = self.passed = self.passed + len(new)
            self.checksum = self.read_checksum = zlib.crc32(new, self.checksum)
        return new


def _waited_for_a_change(pool: Pool) -> bool:
    with lock.held(pool.name) as has_waited:
        return has_waited


def await_submit_node(pool: Pool) -> None:
    """If there is none, a command may be about to start one."""
    with suppress(Problem):
        if pool.submit_node:
            return
    _waited_for_a_change(pool)


def ask(pool: Pool, user: str, question: Question, data: Iterator[bytes] | None = None) -> Iterator[Answer]:
    streams, again = defaultdict[str, Stream](Stream), question if isinstance(question, Read | Wait) else None
    while True:
        try:
            for answer in queue.ask(pool, user, question, data):
                if isinstance(answer, Queued) and isinstance(question, Submit) and not question.has_stdin:
                    again = Read(answer.job, [STDOUT, STDERR], follow=True) if question.follow else None
                yield (
                    answer._replace(data=streams[answer.stream].new_part(answer.data))
                    if isinstance(answer, Output)
                    else answer
                )
            if any(stream.read < stream.passed for stream in streams.values()):
                raise Problem(DIFFERS)
            return
        except queue.Lost:
            if again is None or not _waited_for_a_change(pool):
                raise
            question = again
            for stream in streams.values():
                stream.start_over()
