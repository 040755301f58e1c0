"""Each question of condorbox/jobs/model.py, and what answers it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from condorbox.jobs import model
from condorbox.jobs.model import Answer, Question
from condorbox.rules.messages import Problem
from entrypoint.condor import pool
from entrypoint.jobs import finding, folder, following, waiting
from entrypoint.jobs.listing import ledger, usage
from entrypoint.jobs.listing.history_files import INDEX
from entrypoint.jobs.notebooks import asking
from entrypoint.jobs.starting import submitting


class QueueAway(Problem):
    """It may be restarting."""


def _answers(question: Question, data: Iterator[bytes] | None = None) -> Iterator[Answer]:
    match question:
        case model.Submit():
            for answer in submitting.submit(question):
                yield answer
                if question.follow and isinstance(answer, model.Queued):
                    yield from following.Follower(answer.job).follow([model.STDOUT, model.STDERR])
        case model.Feed(job):
            from entrypoint.jobs import feeding

            feeding.feed(job, data or ())
        case model.Read(job, streams, follow):
            yield from following.Follower(job).follow(streams) if follow else following.read(job, streams)
        case model.Wait(job):
            yield from waiting.wait(job)
        case model.Cancel(job):
            yield from submitting.cancel(job)
        case model.Retry(job, needs):
            yield from submitting.retry(job, needs)
        case model.ListTasks(job):
            yield from finding.describe(job)
        case model.ListJobs(since, all_users, with_reasons):
            yield from (listed := ledger.jobs(None if all_users else folder.user(), since))
            yield from finding.reasons(listed) if with_reasons else ()
        case model.ListUsage(since):
            yield from usage.totals(since)
        case model.ListUsers(since):
            yield from ledger.users(since)
        case model.StartNotebook():
            yield from asking.start(question)
        case model.AskNotebook(job):
            yield asking.describe(job)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except pool.Unavailable as error:
        raise QueueAway(f"the job queue does not answer ({error}). Try again, or run: condorbox doctor") from None
    except sqlite3.Error as error:
        raise Problem(f"cannot read the history's index ({error}). Root can delete {INDEX}, and lose nothing") from None
    except OSError as error:
        raise Problem(f"cannot use {error.filename or 'the submit node'}: {error.strerror}") from None


def ask(question: Question, data: Iterator[bytes] | None = None) -> Iterator[Answer]:
    with explained():
        yield from _answers(question, data)
