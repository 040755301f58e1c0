"""Fill in a template. Every value is escaped, so users' text stays text."""

import shlex
from pathlib import Path

import jinja2
from aiohttp import web

from condorbox.jobs import model, views
from condorbox.rules.messages import plain
from entrypoint.web.schema.jobs import Job
from entrypoint.web.service.pages import terminal


def _counts(job: Job) -> str:
    return views.counts(model.Job(*(getattr(job, name) for name in model.Job._fields)))


def _in_order(tasks: dict[str, int]) -> list[tuple[str, int]]:
    return [(state, tasks[state]) for state in model.STATES if tasks[state]]


def _number(value: float, decimals: int = 0) -> str:
    return f"{value:,.{decimals}f}"


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    command=shlex.join,
    counts=_counts,
    duration=views.duration,
    in_order=_in_order,
    number=_number,
    pairs=zip,
    plain=plain,
    readable=terminal.readable,
    size=views.size,
)


def render(template: str, **values: object) -> web.Response:
    return web.Response(text=_templates.get_template(f"{template}.html").render(values), content_type="text/html")
