"""Let a browser in with a one-time link, and tell one that is refused what to do."""

import html
import json
import re
from contextlib import suppress

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from entrypoint.web.line import Credential, Refusal
from entrypoint.web.schema.notebooks import EnterNotebook
from entrypoint.web.service import visitors
from entrypoint.web.service.guards import SETTINGS

COOKIE = "condorbox-notebook"
FOR_ITS_OWNER = "a notebook opens only for its owner, and only from its job's page in the pool"
PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>The notebook cannot be opened</title>
<body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 36rem; margin: 15vh auto; padding: 0 1rem">
<h1>The notebook cannot be opened</h1>
<p>{message}
<p><a href="{link}">Go to the pool</a>
"""


def _link_to_the_pool(request: web.Request) -> str:
    pool = request.app[SETTINGS].url or ""
    with suppress(ValueError):  # the Host header may be anything
        pool = pool or str(request.url.origin().with_port((request.url.port or 0) - 1))
    job = request.match_info.get("id") or request.match_info.get("cluster")
    return f"{pool}/jobs/{job}" if job else f"{pool}/"


@web.middleware
async def errors_as_pages(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Only our own errors are whole responses. JupyterLab's are streamed. Its scripts show an error's `message`."""
    response = await handler(request)
    if not (isinstance(response, web.Response) and response.status >= 400):
        return response
    message = json.loads(response.text or "")["error"]
    if "text/html" not in request.headers.get(hdrs.ACCEPT, "") or response.status == 421:
        return web.json_response({"error": message, "message": message}, status=response.status)
    link, sentence = _link_to_the_pool(request), f"{message[0].upper()}{message[1:]}."
    page = PAGE.format(message=html.escape(sentence), link=html.escape(link))
    return web.Response(text=page, status=response.status, content_type="text/html")


async def refuse(_request: web.Request) -> web.Response:
    raise Refusal(404, FOR_ITS_OWNER)


async def enter(request: web.Request) -> web.Response:
    errand, link = EnterNotebook(id=request.match_info["id"]), Credential(request.query.get("link", ""))
    entry = await visitors.try_out(request, link, lambda visitor: visitor.ask(errand))
    response = web.Response(status=303, headers={hdrs.LOCATION: f"{entry.path}lab", hdrs.CACHE_CONTROL: "no-store"})
    is_secure = request.secure or (request.app[SETTINGS].notebook_url or "").startswith("https:")
    # Strict would keep the cookie from the first page, if the pool's pages are on another site.
    response.set_cookie(COOKIE, entry.secret, path=entry.path, httponly=True, secure=is_secure, samesite="Lax")
    return response


def credential(request: web.Request) -> Credential:
    """A server on another port can set a cookie of the same name. A browser sends ours first, for its longer path."""
    if not (found := re.search(rf"(?:^|; *){COOKIE}=([^;]*)", "; ".join(request.headers.getall(hdrs.COOKIE, ())))):
        raise Refusal(403, FOR_ITS_OWNER)
    return Credential(found[1])
