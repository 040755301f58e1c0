"""Pass requests and WebSockets on to a notebook. It runs a user's code, so only the headers listed here get through.

No cookie passes in either direction. A proxy's cookie or secret would let a notebook act on the pool's pages.
"""

import asyncio
from contextlib import suppress

from aiohttp import ClientError, ClientWebSocketResponse, WSMsgType, hdrs, web
from multidict import CIMultiDict, CIMultiDictProxy

from entrypoint.web.line import Refusal
from entrypoint.web.service.notebooks import connections

OF_THE_BODY = ("Content-Type", "Content-Length", "Content-Encoding", "Content-Range", "Cache-Control")
INWARDS = [*OF_THE_BODY, "Accept", "Accept-Encoding", "Accept-Language", "User-Agent", "Last-Event-ID", "Range"]
INWARDS += ["If-Match", "If-None-Match", "If-Modified-Since", "If-Range"]
OUTWARDS = [*OF_THE_BODY, "Content-Disposition", "Accept-Ranges", "ETag", "Last-Modified", "Location", "Vary"]
OUTWARDS += ["Content-Security-Policy"]  # a browser obeys ours as well
# No other site or port can frame a notebook, load its files, keep a hold on its window, or learn its path.
HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "strict-origin",
    "Cache-Control": "private",
    "X-Accel-Buffering": "no",
}
LARGEST_MESSAGE, HEARTBEAT_SECONDS = 64 * 1024**2, 30
WebSocket = web.WebSocketResponse | ClientWebSocketResponse


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.extend(HEADERS)


def _only(names: list[str], headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    return CIMultiDict((name, value) for name in names for value in headers.getall(name, ()) if value.isascii())


async def _request(request: web.Request) -> web.StreamResponse:
    async with request.app[connections.FOR_REQUESTS].request(
        request.method,
        connections.address(request),
        headers=[*_only(INWARDS, request.headers).items(), (hdrs.HOST, "localhost")],
        skip_auto_headers=INWARDS,
        data=request.content.iter_any() if request.body_exists else None,
        allow_redirects=False,
    ) as answer:
        response = web.StreamResponse(status=answer.status, headers=_only(OUTWARDS, answer.headers))
        try:
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
        except (ClientError, ConnectionError):
            if request.transport:
                request.transport.abort()  # so that the browser does not take a part for the whole
        return response


async def _copy(source: WebSocket, target: WebSocket) -> None:
    with suppress(ClientError, ConnectionError):
        async for message in source:
            if message.type == WSMsgType.TEXT:
                await target.send_str(message.data)
            elif message.type == WSMsgType.BINARY:
                await target.send_bytes(message.data)
    # JupyterLab connects again after any code but 1000 and 1001.
    await target.close(code=1000 if source.close_code in (1000, 1001) else 1011)


async def _web_socket(request: web.Request) -> web.StreamResponse:
    offered = [each.strip() for each in request.headers.get(hdrs.SEC_WEBSOCKET_PROTOCOL, "").split(",") if each]
    async with request.app[connections.FOR_SOCKETS].ws_connect(
        connections.address(request), protocols=offered, headers={hdrs.HOST: "localhost"}, max_msg_size=LARGEST_MESSAGE
    ) as far:
        chosen = [far.protocol] if far.protocol else []
        near = web.WebSocketResponse(
            protocols=chosen, compress=False, max_msg_size=LARGEST_MESSAGE, heartbeat=HEARTBEAT_SECONDS
        )
        await near.prepare(request)
        await asyncio.gather(_copy(near, far), _copy(far, near))
    return near


async def pass_on(request: web.Request) -> web.StreamResponse:
    try:
        if request.headers.get(hdrs.UPGRADE, "").lower() == "websocket":
            # A handler is cancelled when its client hangs up, but the client's last messages may still be on their way.
            return await asyncio.shield(_web_socket(request))
        return await _request(request)
    except (ClientError, TimeoutError):
        raise Refusal(503, "the notebook does not answer. It may have ended: see its job's page") from None
