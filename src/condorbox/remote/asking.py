"""Each question of condorbox/jobs/model.py, and the requests that answer it."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from condorbox.jobs import model, values
from condorbox.jobs.caller import pools_folder
from condorbox.jobs.model import STDERR, STDOUT, Answer, Caller, Note, Output, Question, Queued, Submit
from condorbox.jobs.resuming import Lost
from condorbox.jobs.session import Session
from condorbox.remote import fetching, following, listing, saved, sending
from condorbox.remote.connection import Connection, Patience, Unreached
from condorbox.rules.messages import Problem, one_line


@contextmanager
def understood(pool: Connection) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"cannot understand the answer of {pool.url} ({one_line(error)[:100]})"
        raise Problem(f"{cause}. Check the address, and install the pool's release of condorbox") from None


def _queued(answer: Any) -> Iterator[Answer]:
    yield from map(Note, answer["notes"])
    yield Output(STDOUT, answer["description"].encode()) if answer["id"] is None else Queued(values.job(answer["id"]))


def _queue(pool: Connection, route: str, fields: dict[str, Any]) -> Iterator[Answer]:
    """The pool queues one job for a key, however often it is asked."""
    fields["key"] = fields["key"] or secrets.token_hex(16)
    try:
        return _queued(Patience().repeat(lambda: pool.call(route, fields)))
    except Lost as loss:
        raise Problem(f"{loss}. Before you submit the job again, see whether it is there: condorbox jobs") from None


def _submit(pool: Connection, asked: Submit) -> Iterator[Answer]:
    names = ("command", "items", "name", "nodes", "launcher", "has_stdin", "dry_run", "key")
    fields = asked.needs._asdict() | {name: getattr(asked, name) for name in names} | {"folder": asked.caller.folder}
    for answer in _queue(pool, "POST jobs", fields):
        if isinstance(answer, Queued) and (sent := saved.sent(asked.key or "")):
            sent.job = answer.job
            sent.save()
        yield answer
        if isinstance(answer, Queued) and asked.follow:
            yield from following.follow(pool, answer.job, [STDOUT, STDERR])


def _retry(pool: Connection, asked: model.Retry) -> Iterator[Answer]:
    """It is sent once, or tasks that failed at once would run a third time."""
    request = partial(pool.call, f"POST jobs/{asked.job}/retry", asked.needs._asdict())
    try:
        return _queued(Patience().repeat(request, after=Unreached))
    except Lost as loss:
        raise Problem(f"{loss}. To see whether it has been retried: condorbox jobs {asked.job}") from None


def _feed(pool: Connection, job: str, frames: Iterator[bytes]) -> None:
    """Stdin can be sent only once. So the request waits until the job runs, since a proxy may drop an idle one."""
    began, look = time.monotonic(), partial(pool.call, f"GET jobs/{job}?limit=0")
    while Patience().repeat(look)["tasks"][model.WAITING]:
        time.sleep(min(5, 0.2 + (time.monotonic() - began) / 10))
    data = (frame[4:] for frame in frames)  # without the lengths, since HTTP marks the end of a body by itself
    Patience().repeat(lambda: pool.call(f"PUT jobs/{job}/stdin", data, slow=True), after=Unreached)


def _answers(pool: Connection, question: Question, data: Iterator[bytes]) -> Iterator[Answer]:
    match question:
        case Submit():
            yield from _submit(pool, question)
        case model.Feed(job):
            _feed(pool, job, data)
        case model.Read(job, streams, follow):
            yield from following.follow(pool, job, streams) if follow else following.read(pool, job, *streams)
        case model.Wait(job):
            yield from following.follow(pool, job, ())
        case model.Cancel(job):
            notes = Patience().repeat(lambda: pool.call(f"POST jobs/{job}/cancel", {}))["notes"]
            yield from map(Note, notes) if notes else [Note(f"job {job} is cancelled", is_aside=True)]
        case model.Retry():
            yield from _retry(pool, question)
        case model.ListTasks(job):
            yield from listing.tasks(pool, job)
        case model.ListJobs():
            yield from listing.jobs(pool, question)
        case model.ListUsage(since):
            yield from listing.usage(pool, since)
        case model.StartNotebook(needs, folder, idle, key):
            yield from _queue(pool, "POST notebooks", needs._asdict() | {"folder": folder, "idle": idle, "key": key})
        case model.AskNotebook(job):
            found = Patience().repeat(lambda: pool.call(f"GET notebooks/{job}"))
            yield model.Notebook._make(found[name] for name in model.Notebook._fields)
        case _:
            raise NotImplementedError(question)


class Remote:
    def __init__(self, login: saved.Login) -> None:
        self.pool = Connection(login)

    def ask(self, question: Question, data: Iterator[bytes] | None = None) -> Iterator[Answer]:
        with understood(self.pool):
            yield from _answers(self.pool, question, data or iter(()))

    def caller(self, program: str, folder: str | None = None) -> Caller:
        """With none of this machine's variables or limits."""
        with understood(self.pool):
            shared = Patience().repeat(lambda: self.pool.call("GET me"))["shared_folders"] if folder else ()
            return Caller(pools_folder(folder or "~", shared), 0o022, {}, {}, [])

    def link(self, page: str) -> str:
        with understood(self.pool):
            secret = re.findall(r"\A[\w.-]+\Z", self.pool.call("POST links", {})["secret"], re.ASCII)[0]
        return f"{self.pool.url}{page}#sign-in={secret}"

    def session(self) -> Session:
        explained = understood(self.pool)
        send, fetch = explained(partial(sending.send, self.pool)), explained(partial(fetching.fetch, self.pool))
        update = explained(partial(sending.update, self.pool))
        return Session(self.ask, self.caller, link=self.link, send=send, update=update, fetch=fetch)
