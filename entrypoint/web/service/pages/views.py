"""The content of each page. All of its data comes from errands, so a page shows nothing that the API would not."""

from collections.abc import Callable
from typing import TypeVar

from aiohttp import web

from condorbox.jobs import values
from condorbox.jobs.model import IDLE, RUNNING, STDERR, STDOUT, WAITING
from condorbox.rules import parsing
from condorbox.rules.messages import Problem
from entrypoint.web.line import Refusal
from entrypoint.web.schema.access import ShowMe
from entrypoint.web.schema.jobs import JobDetail, ListJobs, ReadTail, ShowJob, Tail, Task
from entrypoint.web.schema.pool import ShowPool, ShowUsage, Worker
from entrypoint.web.service import api
from entrypoint.web.service.gate import Visitor
from entrypoint.web.service.pages import plots
from entrypoint.web.service.pages.rendering import render

T = TypeVar("T")
TASKS_ON_A_PAGE = 50
# A page sends the mark of the output that it has. A task that has ended writes no more, so its output is read once.
HAS_OUTPUT = "X-Has-Output"


def _query(request: web.Request, *names: str) -> dict[str, str]:
    """A form sends its empty fields too, and a link from a mail may have fields that are not ours."""
    return {name: text for name in names if (text := request.query.get(name, "").strip())}


def _typed(name: str, text: str, parser: Callable[[str], T]) -> T:
    try:
        return parsing.named(name, text, parser)
    except Problem as problem:
        raise Refusal(400, str(problem)) from None


def _job_id(request: web.Request) -> str:
    return _typed("job", request.match_info["id"], values.job)


def _short_names(workers: list[Worker]) -> list[str]:
    """Without the beginning and the domain that all of them have."""
    hosts = [worker.name.partition(".")[0] for worker in workers]
    names = hosts if len(set(hosts)) == len(hosts) else [worker.name for worker in workers]
    while len({name.partition("-")[0] for name in names}) == 1 and all("-" in name for name in names):
        names = [name.partition("-")[2] for name in names]
    return names


async def glance(_: web.Request, visitor: Visitor) -> web.Response:
    pool = await visitor.ask(ShowPool())
    active = [each for each in pool.users if each.cpus or each.running or each.waiting or each.held or each.failed]
    # While there are enough colours for all users, nobody's changes as jobs come and go.
    coloured = pool.users if len(pool.users) <= plots.COLOURS else sorted(active, key=lambda each: not each.cpus)
    colours = plots.colours(each.user for each in coloured)
    return render("glance", pool=pool, active=active, colours=colours, short_names=_short_names(pool.workers))


async def jobs(request: web.Request, visitor: Visitor) -> web.Response:
    filters = _query(request, "state", "since", "name", "all_users")
    asked = api.parse(ListJobs, filters | _query(request, "before"))
    return render("jobs", asked=asked, filters=filters, found=await visitor.ask(asked))


def _suggested(detail: JobDetail) -> dict[str, str]:
    """What a retry needs more of, such as {"--memory": "2G"}."""
    return dict(failure.retry.partition(" ")[::2] for failure in detail.failures if failure.retry)


def _mark(task: Task) -> str:
    return f"{task.id} {task.state} {task.starts} {task.seconds} {task.cpu_seconds}"


async def _tails(task: Task, visitor: Visitor) -> dict[str, Tail]:
    if task.state == WAITING:
        return {}
    return {name: await visitor.ask(api.parse(ReadTail, {"id": task.id, "stream": name})) for name in (STDOUT, STDERR)}


async def job(request: web.Request, visitor: Visitor) -> web.Response:
    asked = api.parse(ShowJob, {"id": _job_id(request), "limit": TASKS_ON_A_PAGE, **_query(request, "skip")})
    detail = await visitor.ask(asked)
    task = next(iter(detail.task_list), None)
    mark = _mark(task) if task and task.state != RUNNING else ""
    tails = await _tails(task, visitor) if task and not (mark and mark == request.headers.get(HAS_OUTPUT)) else None
    shown = {"task": task, "mark": mark, "tails": tails, "plots": list(plots.of_a_job(detail.use))}
    return render("job", asked=asked, job=detail, suggested=_suggested(detail), **shown)


async def usage(request: web.Request, visitor: Visitor) -> web.Response:
    """The script works out `since` and `step` from `days`, since only the browser knows its time zone."""
    found = await visitor.ask(api.parse(ShowUsage, _query(request, "since", "step")))
    colours = plots.colours(each.user for each in found.users)
    drawn = list(plots.of_usage(found, colours))
    return render("usage", usage=found, days=request.query.get("days"), colours=colours, plots=drawn)


async def notebook(_: web.Request, visitor: Visitor) -> web.Response:
    me, pool = await visitor.ask(ShowMe()), await visitor.ask(ShowPool())
    return render("notebook", me=me, pool=pool, idle_seconds=IDLE)


async def opening(request: web.Request, _: Visitor) -> web.Response:
    return render("opening", id=_job_id(request))


async def needs(request: web.Request, _: Visitor) -> web.Response:
    """A form's 8G or 2h as the API's numbers, read as the job commands read them."""
    parsers = {"memory": values.memory, "time": values.duration}
    typed = _query(request, *parsers)
    return web.json_response({name: _typed(name, text, parsers[name]) for name, text in typed.items()})
