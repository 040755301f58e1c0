"""Serve the pages and the API on one port, and notebooks on the next, until the keeper ends."""

import asyncio
import logging
import os
import ssl

from aiohttp import web
from aiohttp.http import HttpProcessingError

from condorbox.rules.messages import PREFIX
from entrypoint.settings import node
from entrypoint.web import line
from entrypoint.web.service import api, guards, notebooks, pages

IDLE_SECONDS = 75  # longer than most proxies keep a connection


def _application(settings: node.Web, own_url: str | None) -> web.Application:
    app = web.Application(middlewares=[guards.errors_as_json, guards.from_this_site(own_url)])
    app[guards.SETTINGS] = settings
    return app


def applications(settings: node.Web) -> tuple[web.Application, web.Application]:
    site, for_notebooks = _application(settings, settings.url), _application(settings, settings.notebook_url)
    site.on_response_prepare.append(guards.add_headers)
    api.add_to(site)
    pages.add_to(site)
    notebooks.add_to(for_notebooks)
    return site, for_notebooks


def _is_our_fault(record: logging.LogRecord) -> bool:
    """The log of a malformed request would quote it, token and all."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | ConnectionError))


async def main() -> None:
    settings, tls = node.load().web, None
    assert settings
    if settings.has_tls:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(line.CERTIFICATE)
    logging.basicConfig(format=f"{PREFIX}warning: %(message)s", level=logging.ERROR)
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    # The pages' port opens last, since `ready` looks at that one.
    for port, app in reversed(list(enumerate(applications(settings), settings.port))):
        runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, auto_decompress=False, keepalive_timeout=IDLE_SECONDS
        )
        await runner.setup()
        await web.TCPSite(runner, port=port, ssl_context=tls, backlog=1024).start()
    asyncio.get_running_loop().add_reader(0, os._exit, 0)  # the keeper has the other end of our stdin
    await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(main())
