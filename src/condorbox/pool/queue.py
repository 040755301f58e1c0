"""Ask a pool's queue the job commands' questions, through a command on its submit node."""

from collections.abc import Iterator

from condorbox.engine import explained
from condorbox.jobs import wire
from condorbox.jobs.model import Answer, Question, Retry, Submit
from condorbox.jobs.resuming import Lost
from condorbox.pool.pool import Pool, with_name_flag
from condorbox.rules.layout import NODE
from condorbox.rules.messages import PREFIX, Problem


def ask(pool: Pool, user: str | None, question: Question, data: Iterator[bytes] | None = None) -> Iterator[Answer]:
    """The question goes through stdin, since it may hold secrets."""
    line = wire.encode(question)
    command = [NODE, "answer", wire.VERSION, str(len(line)), *filter(None, [user])]
    with explained():
        talk = pool.engine.talk(pool.submit_node, command, line, data)
        if isinstance(question, Submit | Retry):
            pool.check_folders()  # while the command starts: it gets its question only below
        for answer in map(wire.decode, talk):
            if not isinstance(answer, wire.End):
                yield answer
            elif answer.problem:
                raise Problem(with_name_flag(answer.problem, pool.name))
            else:
                return
    if "cannot run 'answer'" in talk.errors:
        raise Problem(f"pool {pool.name} is from a release with no job commands. Run: condorbox up --name {pool.name}")
    last_words = talk.errors.strip().rpartition("\n")[2].removeprefix(PREFIX)
    raise Lost(f"lost the submit node of {pool.name}{f': {last_words}' * bool(last_words)}")
