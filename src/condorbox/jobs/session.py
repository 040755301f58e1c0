"""One user's way to one queue."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from condorbox.jobs.model import Answer, Ask, Caller, Note, Question, Submit
from condorbox.rules.messages import PREFIX, Problem, plain, say


class FindCaller(Protocol):
    def __call__(self, program: str, folder: str | None = None) -> Caller:
        """For the program that is to run. `folder` is what was typed for --folder."""


def _no_link(_page: str) -> str:
    raise Problem("there is no browser here. Run this on the pool's machine, or on a laptop after: condorbox login")


@dataclass
class Session:
    ask: Ask
    caller: FindCaller
    flags: str = ""  # which a later command needs to reach this queue as this user
    link: Callable[[str], str] = _no_link  # from a page, such as /jobs/12, to a URL that signs a browser in once
    # From a laptop, the current folder goes to the pool, less what the patterns match, and a job's results come back.
    send: Callable[[Submit, Sequence[str]], Submit] | None = None
    update: Callable[[str], None] = lambda _job: None  # before a retry, what has changed there goes too
    fetch: Callable[[str], None] = lambda _job: None
    has_a_status: bool = False

    def command(self, words: str) -> str:
        """For a message that says what to type next."""
        return f"condorbox {words}{self.flags}"

    def status(self, text: str) -> None:
        """A line on a terminal that the next one replaces. With no text, remove it."""
        if sys.stderr.isatty() and (text or self.has_a_status):
            import shutil

            line = plain(text and PREFIX + text)[: (width := shutil.get_terminal_size().columns - 1)]
            erase = f"{' ' * width}\r" if sys.platform == "win32" else "\033[K"  # older consoles have no escapes
            print(f"\r{erase}{line}", end="", file=sys.stderr, flush=True)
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
