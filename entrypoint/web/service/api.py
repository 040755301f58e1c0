"""The API: a route for each errand that names one."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import aclosing, suppress
from functools import partial
from typing import Any, TypeVar

import msgspec
from aiohttp import hdrs, web

from entrypoint.web.line import Refusal
from entrypoint.web.schema import access, files, jobs, notebooks, pool  # noqa: F401  # for their errands
from entrypoint.web.schema.errand import LINK, Errand, Stream
from entrypoint.web.service import openapi, visitors
from entrypoint.web.service.gate import Visitor

E = TypeVar("E", bound=Errand[Any])
HEARTBEAT_SECONDS, BODY_SECONDS = 10, 120


def errands(parent: type[Errand[Any]] = Errand) -> Iterator[type[Errand[Any]]]:
    for kind in parent.__subclasses__():
        yield from [kind] * bool(kind.route)
        yield from errands(kind)


def parse(kind: type[E], fields: Mapping[str, Any], *, strict: bool = False) -> E:
    """Unless it is strict, it takes numbers and booleans as text, which is how a query or a form has them."""
    try:
        errand: E = msgspec.convert(dict(fields), kind, strict=strict)
        msgspec.json.encode(errand)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Refusal(400, f"the request is not valid: {str(error)[:300]}") from None
    return errand


async def _body(request: web.Request, largest: int | None) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in request.content.iter_any():
        _check_size(size := size + len(chunk), largest)
        yield chunk


def _check_size(size: int, largest: int | None) -> None:
    if largest is not None and size > largest:
        raise Refusal(413, f"the request is larger than its limit of {largest:,} bytes")


async def _read(request: web.Request, kind: type[E]) -> E:
    _check_size(request.content_length or 0, kind.largest_body)
    if not openapi.has_json_body(kind):
        return parse(kind, {**request.query, **request.match_info})
    try:
        async with asyncio.timeout(BODY_SECONDS):
            text = b"".join([chunk async for chunk in _body(request, kind.largest_body)])
        fields = msgspec.json.decode(text.removeprefix(b"\xef\xbb\xbf") or b"{}", type=dict[str, Any])
    except TimeoutError:
        raise Refusal(408, f"the request's body did not arrive within {BODY_SECONDS} s") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, f"the request's body is not a JSON object: {str(error)[:200]}") from None
    return parse(kind, fields | request.match_info, strict=True)


async def _beat(response: web.StreamResponse, heartbeat: bytes) -> None:
    with suppress(ConnectionError):
        while heartbeat:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            await response.write(heartbeat)


async def _pass_on(request: web.Request, errand: Stream, chunks: AsyncGenerator[bytes]) -> web.StreamResponse:
    """A failure after the first chunk cuts the connection, so that no client takes a part for the whole."""
    response = web.StreamResponse(headers={hdrs.CONTENT_TYPE: errand.content_type, "X-Accel-Buffering": "no"})
    async with aclosing(chunks):
        first = await anext(chunks)
        await response.prepare(request)
        beating = asyncio.create_task(_beat(response, errand.heartbeat))
        try:
            await response.write(first)
            async for chunk in chunks:
                await response.write(chunk)
        except (Refusal, ConnectionError):
            if request.transport:
                request.transport.abort()
        finally:
            beating.cancel()
    return response


async def _answer(request: web.Request, kind: type[Errand[Any]], visitor: Visitor) -> web.StreamResponse:
    errand = await _read(request, kind)
    data = _body(request, kind.largest_body) if kind.takes_data else None
    if isinstance(errand, Stream):
        return await _pass_on(request, errand, visitor.stream(errand, data))
    return web.Response(body=await visitor.ask_for_json(errand, data), content_type="application/json")


def _add(app: web.Application, kind: type[Errand[Any]]) -> None:
    async def handle(request: web.Request) -> web.StreamResponse:
        if LINK in kind.accepts:  # which can be shown only once
            return await visitors.try_out(request, visitors.credential(request), partial(_answer, request, kind))
        async with visitors.visit(request) as visitor:
            return await _answer(request, kind, visitor)

    method, path = kind.route.split()
    app.router.add_route(method, path, handle)


def add_to(app: web.Application) -> None:
    description = msgspec.json.encode(openapi.describe(kinds := list(errands())))

    async def describe(_: web.Request) -> web.Response:
        return web.Response(body=description, content_type="application/json")

    app.router.add_get("/api/v1/openapi.json", describe)
    for kind in kinds:
        _add(app, kind)
