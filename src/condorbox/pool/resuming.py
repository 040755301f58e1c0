"""Let `run`, `wait` and `output --follow` carry on when a command of this machine replaces the submit node."""

from collections.abc import Iterator
from contextlib import suppress

from condorbox.jobs.model import STDERR, STDOUT, Answer, Question, Queued, Read, Submit, Wait
from condorbox.jobs.resuming import resumed
from condorbox.pool import lock, queue
from condorbox.pool.pool import Pool
from condorbox.rules.messages import Problem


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
    again: Question | None = question if isinstance(question, Read | Wait) else None

    def once() -> Iterator[Answer]:
        nonlocal again
        for answer in queue.ask(pool, user, again or question, data):
            if isinstance(answer, Queued) and isinstance(question, Submit) and not question.has_stdin:
                again = Read(answer.job, [STDOUT, STDERR], follow=True) if question.follow else None
            yield answer

    return resumed(once, lambda _: again is not None and _waited_for_a_change(pool))
