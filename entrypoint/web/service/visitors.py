"""Find out whose a request is, and limit what one user, or one address that fails to sign in, can ask.

A browser keeps its session in the page's own storage, and sends it as a token. A cookie would also go to every other
port of this host, where a notebook or another user's server could be.
"""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from aiohttp import hdrs, web

from entrypoint.web.line import LONGEST_SECRET, Credential, Refusal
from entrypoint.web.schema.access import ShowMe
from entrypoint.web.service.gate import Visitor
from entrypoint.web.service.guards import SETTINGS

T = TypeVar("T")
PROXY_SECRET, REFRESH = "X-Proxy-Secret", "X-Refresh"
MOST_AT_ONCE = 100  # requests of one user
MOST_FAILURES, MINUTE = 10, 60  # of one address
MOST_CHECKS, MOST_KNOWN = 50, 10_000
TOO_MANY_FAILURES = f"{MOST_FAILURES} sign-ins from your address have failed within a minute. Check your token"

_known: dict[Credential, str] = {}  # the user of each credential that the keeper has accepted
_open = Counter[str]()
_failures: deque[tuple[float, str | None]] = deque(maxlen=1000)
_checks, _one_at_a_time = Counter[str | None](), asyncio.Lock()


def credential(request: web.Request) -> Credential:
    scheme, _, secret = request.headers.get(hdrs.AUTHORIZATION, "").strip().partition(" ")
    if scheme.lower() == "bearer":
        return Credential(secret.strip())
    settings = request.app[SETTINGS]
    if (
        settings.proxy_secret_file
        and len(names := request.headers.getall(settings.proxy_user_header, list[str]())) == 1
    ):
        return Credential(request.headers.get(PROXY_SECRET, ""), names[0].strip())
    raise Refusal(401, "sign in first. A program sends the header `Authorization: Bearer TOKEN`")


async def try_out(request: web.Request, shown: Credential, ask: Callable[[Visitor], Awaitable[T]]) -> T:
    """For a credential that is not known yet.

    An address that keeps failing gets five checks a second. It is not shut out, since a whole lab may share it.
    """
    address, now = request.remote, time.monotonic()
    is_slowed = sum(each == address for at, each in _failures if at > now - MINUTE) >= MOST_FAILURES
    if _checks[address] >= (MOST_FAILURES if is_slowed else MOST_CHECKS):
        raise Refusal(429, "too many sign-ins from your address are waiting. Try again")
    _checks[address] += 1
    try:
        if is_slowed:
            async with _one_at_a_time:
                await asyncio.sleep(0.2)
        if not all(len(text) <= LONGEST_SECRET and text.isascii() for text in (shown.secret, shown.name or "")):
            raise Refusal(401, "that is no token. Copy all of it, and nothing else")
        return await ask(Visitor(shown))
    except Refusal as refusal:
        if refusal.status != 401:
            raise
        _failures.append((now, address))
        raise Refusal(429, f"{TOO_MANY_FAILURES}: {refusal}") if is_slowed else refusal from None
    finally:
        _checks.subtract([address])
        if not _checks[address]:
            del _checks[address]


@asynccontextmanager
async def visit(request: web.Request, shown: Credential | None = None) -> AsyncIterator[Visitor]:
    """Raises a Refusal for a stranger, before any of the body has been read."""
    shown = shown or credential(request)
    if not (user := _known.get(shown)):
        user = (await try_out(request, shown, lambda visitor: visitor.ask(ShowMe()))).user
        if len(_known) >= MOST_KNOWN:
            _known.clear()
        _known[shown] = user
    if _open[user] >= MOST_AT_ONCE:
        raise Refusal(429, f"you have {MOST_AT_ONCE} requests open, which is the limit. For many tasks, use --each")
    _open[user] += 1
    try:
        yield Visitor(shown, request.method == hdrs.METH_GET and REFRESH in request.headers)
    except Refusal as refusal:
        if refusal.status == 401:
            _known.pop(shown, None)
        raise
    finally:
        _open[user] -= 1
