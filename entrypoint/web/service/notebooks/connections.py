"""HTTP clients whose connections are errands. The service itself can reach no notebook."""

import asyncio
import hashlib
import socket
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from contextvars import ContextVar
from typing import Any

from aiohttp import BaseConnector, ClientSession, ClientTimeout, DummyCookieJar, web
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from entrypoint.web.line import Refusal
from entrypoint.web.schema.notebooks import ReachNotebook
from entrypoint.web.service import visitors
from entrypoint.web.service.notebooks import entering

FOR_REQUESTS, FOR_SOCKETS = (web.AppKey(name, ClientSession) for name in ("for requests", "for WebSockets"))
MOST_AT_ONCE = 8  # connections for the requests of one browser to one notebook. Further requests wait for them
CONNECT_SECONDS, KEEP_SECONDS, CHUNK = 120, 30, 256 * 1024

_request = ContextVar[web.Request]("request")
_carriers: set[asyncio.Task[None]] = set()


def address(request: web.Request) -> URL:
    """Call this before each use of a client.

    A client reuses a connection for the same host. So the host is made from the credential and the notebook.
    """
    _request.set(request)
    whose = f"{request.match_info['cluster']} {entering.credential(request).secret}".encode(errors="replace")
    return URL(f"http://n{hashlib.sha256(whose).hexdigest()[:40]}{request.rel_url.raw_path_qs}", encoded=True)


async def _carry(request: web.Request, end: socket.socket, is_open: asyncio.Future[None]) -> None:
    """Pass bytes between our end of a client's connection and an errand, until either of them ends."""
    loop, errand = asyncio.get_running_loop(), ReachNotebook(cluster=int(request.match_info["cluster"]))

    async def sent() -> AsyncIterator[bytes]:
        while data := await loop.sock_recv(end, CHUNK):
            yield data
        raise ConnectionAbortedError  # which ends the errand, whether or not the notebook would

    with end, suppress(ConnectionError):
        try:
            async with (
                visitors.visit(request, entering.credential(request)) as visitor,
                aclosing(visitor.stream(errand, sent())) as received,
            ):
                async for data in received:
                    if not is_open.done():
                        is_open.set_result(None)
                    await loop.sock_sendall(end, data)
        except Refusal as refusal:
            if not is_open.done():
                is_open.set_exception(refusal)


class Connector(BaseConnector):
    async def _create_connection(self, *_arguments: Any, **_options: Any) -> ResponseHandler:
        loop, (near, far) = asyncio.get_running_loop(), socket.socketpair()
        far.setblocking(False)
        _carriers.add(carrier := loop.create_task(_carry(_request.get(), far, is_open := loop.create_future())))
        carrier.add_done_callback(_carriers.discard)
        try:
            await is_open
        except BaseException:
            near.close()
            raise
        return (await loop.create_unix_connection(lambda: ResponseHandler(loop), sock=near))[1]


async def clients(app: web.Application) -> AsyncIterator[None]:
    def client(most: int) -> ClientSession:
        connector = Connector(limit=0, limit_per_host=most, keepalive_timeout=KEEP_SECONDS)
        timeout, jar = ClientTimeout(connect=CONNECT_SECONDS), DummyCookieJar()
        return ClientSession(connector=connector, timeout=timeout, cookie_jar=jar, auto_decompress=False)

    async with client(MOST_AT_ONCE) as app[FOR_REQUESTS], client(0) as app[FOR_SOCKETS]:
        yield
