"""Pick a job's output up again after a lost connection, with no byte twice."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator

from condorbox.jobs.model import Answer, Output
from condorbox.rules.messages import Problem

DIFFERS = "the job has started again, and its output differs from what came before"


class Lost(Problem):
    """The submit node went away before it had answered."""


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


def resumed(ask: Callable[[], Iterator[Answer]], goes_on: Callable[[Lost], bool]) -> Iterator[Answer]:
    """Ask again after each loss, for as long as `goes_on` says so."""
    streams = defaultdict[str, Stream](Stream)
    while True:
        try:
            for answer in ask():
                yield (
                    answer._replace(data=streams[answer.stream].new_part(answer.data))
                    if isinstance(answer, Output)
                    else answer
                )
            if any(stream.read < stream.passed for stream in streams.values()):
                raise Problem(DIFFERS)
            return
        except Lost as loss:
            if not goes_on(loss):
                raise
            for stream in streams.values():
                stream.start_over()
