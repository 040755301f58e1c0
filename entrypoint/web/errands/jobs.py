"""Jobs, by the code behind the job commands. Of another user's job, nothing that they wrote leaves this module."""

import os
from collections.abc import Iterable, Iterator

import msgspec

from condorbox.jobs import checks, model, stdin, values, views
from condorbox.jobs.model import ACTIVE, STDERR, STDOUT, TROUBLED, WAITING, Answer
from condorbox.rules import parsing
from condorbox.rules.messages import Problem, plain
from entrypoint.jobs import answers, finding, folder, following, paging
from entrypoint.jobs.listing import ledger
from entrypoint.jobs.listing.records import Attempt
from entrypoint.jobs.starting import placement
from entrypoint.web.errands.visit import Visit, errand
from entrypoint.web.schema import jobs as api
from entrypoint.web.schema.errand import Done

TAIL = 64 * 1024
STATES = {"active": ACTIVE, "troubled": TROUBLED}


def since(text: str) -> float:
    return parsing.named("since", text.strip(), values.since)


def _job(job: model.Job) -> api.Job:
    whole = api.Job(**job._asdict())
    return whole if job.user == folder.user() else msgspec.structs.replace(whole, name=None)


def _task(task: model.Task) -> api.Task:
    return api.Task(**task._asdict())


def _failure(failure: model.Failure) -> api.Failure:
    return api.Failure(_task(failure.task), failure.last_lines, failure.retry)


def _use(task: Attempt) -> api.Use:
    busy = task.cpu_seconds / task.seconds if task.seconds >= 1 else None
    return api.Use(
        task.task, busy, task.cpus * max(1, task.nodes), task.peak_memory, (task.chose_memory and task.memory) or None
    )


def _text(word: str) -> str:
    """A command that was typed in a shell may have bytes that JSON cannot hold."""
    return os.fsencode(word).decode(errors="replace")


def needs(asked: api.Needs) -> model.Needs:
    image = parsing.named("image", asked.image.strip(), values.image) if asked.image else None
    return model.Needs(asked.cpus, asked.memory, asked.gpus, asked.time, image, asked.env or {}, asked.arch)


def caller(typed: str) -> model.Caller:
    """With none of a shell's variables or limits, since they would describe another machine."""
    return model.Caller(placement.named_folder(typed), 0o022, {}, {}, [])


def queued(answered: Iterable[Answer]) -> api.Queued:
    result = api.Queued(None, [])
    for answer in answered:
        match answer:
            case model.Queued(job):
                result.id = job
            case model.Note(text, False):
                result.notes.append(plain(text))
            case model.Output(_, description):
                result.description = description.decode(errors="replace")
    return result


@errand
def list_jobs(asked: api.ListJobs, visit: Visit) -> api.JobList:
    user = None if asked.all_users and not asked.name else visit.user  # a search would give away others' names
    states = STATES.get(asked.state, (asked.state,)) if asked.state else model.STATES
    wanted = ledger.Filter(user, since(asked.since), states, asked.name.strip(), asked.before)
    found = ledger.newest_jobs(wanted, asked.limit + 1)
    page = found[: asked.limit]
    waiting = {each.job: each.why for each in finding.reasons(page[::-1])}
    return api.JobList(list(map(_job, page)), int(page[-1].id) if found[asked.limit :] else None, waiting)


@errand
def submit_job(asked: api.SubmitJob, _: Visit) -> api.Queued:
    checks.new_job(asked.command, asked.items, asked.nodes, asked.launcher)
    nodes = asked.nodes or (1 if asked.launcher else None)
    question = model.Submit(asked.command, needs(asked), caller(asked.folder), asked.items, asked.name, nodes)
    how = question._replace(launcher=asked.launcher, dry_run=asked.dry_run, key=asked.key)
    return queued(answers.ask(how._replace(has_stdin=asked.has_stdin and not asked.items)))


@errand
def show_job(asked: api.ShowJob, _: Visit) -> api.JobDetail:
    page = paging.read(values.job(asked.id), asked.skip, asked.limit)
    why = finding.why_it_waits(page.first_waiting) if page.first_waiting else None
    listed = (each._replace(reason=why) if each.state == WAITING else each for each in page.tasks)
    request = next(finding.requested(page.first), None)
    return api.JobDetail(
        **page.job._asdict(),
        request=request and api.Requested(_text(request.folder), list(map(_text, request.words))),
        is_notebook=bool(request and model.NOTEBOOK in request.words),
        why_it_waits=why,
        advice=list(views.advice(page.job)),
        failures=list(map(_failure, finding.failures(page.troubled))),
        use=list(map(_use, page.sample)),
        task_list=[_task(finding.public(each)) for each in listed],
        next=page.next,
    )


@errand
def read_output(asked: api.ReadOutput, _: Visit) -> Iterator[bytes]:
    answered = answers.ask(model.Read(values.job(asked.id), [asked.stream], follow=False))
    return (answer.data for answer in answered if isinstance(answer, model.Output))


@errand
def read_tail(asked: api.ReadTail, _: Visit) -> api.Tail:
    task = values.job(asked.id if "." in asked.id else f"{asked.id}.0")
    data = following.tail(task, asked.stream, TAIL + 1)
    return api.Tail(data[-TAIL:].decode(errors="replace"), len(data) > TAIL)


def _event(answer: Answer) -> api.Event:
    match answer:
        case model.Output(stream, data):
            return api.Event(output=data) if stream == STDOUT else api.Event(error=data)
        case model.Restarted(task):
            return api.Event(restarted=task)
        case model.Note(text):
            return api.Event(note=plain(text))
        case model.Job():
            return api.Event(job=_job(answer))
        case model.Task():
            return api.Event(task=_task(answer))
        case model.Failure():
            return api.Event(failure=_failure(answer))
    raise TypeError(answer)


@errand
def watch(asked: api.Watch, _: Visit) -> Iterator[bytes]:
    job, streams = values.job(asked.id), [STDOUT] * asked.output + [STDERR] * asked.error
    paging.read(job, 0, 0)  # which refuses another user's
    yield b""
    problem = None
    try:
        for answer in answers.ask(model.Read(job, streams, follow=True) if streams else model.Wait(job)):
            yield msgspec.json.encode(_event(answer)) + b"\n"
    except answers.QueueAway:
        raise  # the client takes it for a lost connection, and tries again
    except Problem as error:
        problem = plain(str(error))
    yield msgspec.json.encode(api.Event(problem=problem, end=True)) + b"\n"


@errand
def feed(asked: api.Feed, visit: Visit) -> Done:
    list(answers.ask(model.Feed(values.job(asked.id)), stdin.framed(visit.data)))
    return Done()


@errand
def cancel_job(asked: api.CancelJob, _: Visit) -> Done:
    return Done(queued(answers.ask(model.Cancel(values.job(asked.id)))).notes)


@errand
def retry_job(asked: api.RetryJob, _: Visit) -> api.Queued:
    return queued(answers.ask(model.Retry(values.job(asked.id), needs(asked))))
