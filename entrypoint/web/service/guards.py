"""What every request has to pass, before anyone asks whose it is."""

from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from condorbox.rules import parsing
from condorbox.rules.messages import plain
from entrypoint.settings import node
from entrypoint.web.line import Refusal

SETTINGS = web.AppKey("settings", node.Web)
# A page loads nothing from elsewhere, runs no script that is written into it, and is shown inside no other page.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)


def error(status: int, message: str) -> web.Response:
    headers = {401: {hdrs.WWW_AUTHENTICATE: "Bearer"}, 429: {hdrs.RETRY_AFTER: "60"}}.get(status)
    return web.json_response({"error": plain(message)}, status=status, headers=headers)


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return error(refusal.status, str(refusal))
    except web.HTTPClientError as refusal:
        if refusal.status == 404 and "text/html" in request.headers.get(hdrs.ACCEPT, ""):
            raise web.HTTPFound("/") from None  # someone has mistyped a page's address
        response = error(refusal.status, f"{refusal.reason.lower()}. The API is described at /api/v1/openapi.json")
        response.headers.extend((hdrs.ALLOW, methods) for methods in refusal.headers.getall(hdrs.ALLOW, ()))
        return response


def _host_name(address: str) -> str:
    with suppress(ValueError):
        return urlsplit(address).hostname or ""
    return ""


def from_this_site(own_url: str | None) -> Middleware:
    """`own_url` is where users reach this port, if that is behind a proxy."""

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another site can make its own name lead to 127.0.0.1. With TLS, the certificate would give that away.
        name = _host_name(f"//{request.headers.get(hdrs.HOST, '')}")
        if not (request.secure or parsing.is_loopback(name) or (own_url and name == _host_name(own_url))):
            raise Refusal(421, f"this pool is not served as {name[:100]!r}. Use {own_url or 'localhost'}")
        # A browser sends a proxy's or a notebook's cookie along with a request that another site has made up.
        if request.method not in (hdrs.METH_GET, hdrs.METH_HEAD) or hdrs.UPGRADE in request.headers:
            own = (None, own_url, f"{request.scheme}://{request.host}")
            by_whom = request.headers.get("Sec-Fetch-Site", "same-origin")
            if request.headers.get(hdrs.ORIGIN) not in own or by_whom not in ("same-origin", "none"):
                raise Refusal(403, "this request comes from another site's page, so it is refused")
        return await handler(request)

    return guard
