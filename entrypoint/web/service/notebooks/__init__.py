"""The port for notebooks. To a browser it is another origin, so no script of a notebook can read the pages' session."""

from aiohttp import web

from entrypoint.jobs.notebooks import base_url
from entrypoint.web.service.notebooks import connections, entering, proxy


def add_to(app: web.Application) -> None:
    app.middlewares.insert(0, entering.errors_as_pages)
    app.on_response_prepare.append(proxy.add_headers)
    app.cleanup_ctx.append(connections.clients)
    app.router.add_get("/open/{id:[0-9]{1,9}}", entering.enter, allow_head=False)
    app.router.add_route("*", base_url("{cluster:[0-9]{1,9}}", "{key}") + "{rest:.*}", proxy.pass_on)
    app.router.add_route("*", "/{rest:.*}", entering.refuse)
