"""The pages. Each page's path serves the same shell, which has no data.

The shell's script fetches the page's content from the same path under /view, with the visitor's session.
"""

from collections.abc import Awaitable, Callable
from pathlib import Path

from aiohttp import hdrs, web

from entrypoint.system import paths
from entrypoint.web.service import visitors
from entrypoint.web.service.gate import Visitor
from entrypoint.web.service.pages import views
from entrypoint.web.service.pages.rendering import render

View = Callable[[web.Request, Visitor], Awaitable[web.Response]]
CHART_JS = paths.RUNTIME / "share/chart.js"
PAGES: dict[str, View] = {
    "": views.glance,
    "/jobs": views.jobs,
    "/jobs/{id}": views.job,
    "/jobs/{id}/notebook": views.opening,
    "/usage": views.usage,
    "/notebook": views.notebook,
}


async def _shell(_: web.Request) -> web.Response:
    return render("shell")


async def _chart_js(_: web.Request) -> web.FileResponse:
    return web.FileResponse(CHART_JS, headers={hdrs.CACHE_CONTROL: "max-age=3600"})


def _add_view(app: web.Application, path: str, view: View) -> None:
    async def handle(request: web.Request) -> web.Response:
        async with visitors.visit(request) as visitor:
            return await view(request, visitor)

    app.router.add_get(f"/view{path}", handle)


def add_to(app: web.Application) -> None:
    app.router.add_get("/chart.js", _chart_js)
    app.router.add_static("/static", Path(__file__).with_name("static"))
    _add_view(app, "/needs", views.needs)
    for path, view in PAGES.items():
        _add_view(app, path, view)
        for spelling in filter(None, (path, f"{path}/")):
            app.router.add_get(spelling, _shell)
