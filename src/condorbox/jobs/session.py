"""One user's way to one queue."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from condorbox.jobs.model import Answer, Ask, Caller, Note, Question
from condorbox.rules.messages import PREFIX, Problem, plain, say


def _no_link(_page: str) -> str:
    raise Problem("there is no browser here. Run this on the pool's machine, or on a laptop after: condorbox login")


@dataclass
class Session:
    ask: Ask
    caller: Callable[[str], Caller]  # from the program that is to run
    flags: str = ""  # which a later command needs to reach this queue as this user
    link: Callable[[str], str] = _no_link  # from a page, such as /jobs/12, to a URL that signs a browser in once
    has_a_status: bool = False

    def command(self, words: str) -> str:
        """For a message that says what to type next."""
        return f"condorbox {words}{self.flags}"

    def status(self, text: str) -> None:
        """A line on a terminal that the next one replaces. With no text, remove it."""
        if sys.stderr.isatty() and (text or self.has_a_status):
            import shutil

            line = plain(text and PREFIX + text)[: shutil.get_terminal_size().columns - 1]
            print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)
            self.has_a_status = bool(text)

    def answers(self, question: Question) -> Iterator[Answer]:
        """Notes are shown here, and the rest is for the command."""
        try:
            for answer in self.ask(question):
                self.status("")
                if not isinstance(answer, Note):
                    yield answer
                elif sys.stderr.isatty() or not answer.is_aside:
                    say(answer.text)
        finally:
            self.status("")
