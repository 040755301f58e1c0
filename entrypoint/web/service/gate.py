"""Send errands to the keeper in a visitor's name."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from contextlib import aclosing, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import msgspec

from entrypoint.web import line
from entrypoint.web.line import Credential, Hello, Refusal
from entrypoint.web.schema.errand import Errand, Stream

T = TypeVar("T")
Data = AsyncIterable[bytes] | None
REST, LONGEST_REST = 9, 5  # after a refresh: so many times as long as it took, and at most so many seconds


class Turns:
    """Pages that refresh themselves take turns, so that any number of them costs about a tenth of one CPU."""

    def __init__(self) -> None:
        self.lock, self.next_at = asyncio.Lock(), 0.0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self.lock:
            await asyncio.sleep(self.next_at - time.monotonic())
            began = time.monotonic()
            try:
                yield
            finally:
                self.next_at = (now := time.monotonic()) + min(LONGEST_REST, REST * (now - began))


_turns = defaultdict[type, Turns](Turns)  # for each kind of errand, so that live output waits behind no long list


async def _send(writer: asyncio.StreamWriter, data: Data) -> None:
    """If the data fails, its end is never sent, so the keeper cannot take a part for the whole."""
    if data is None:
        return
    try:
        async for chunk in data:
            writer.write(line.frame(line.DATA, chunk) if chunk else b"")
            try:
                await writer.drain()
            except ConnectionError:
                return  # the keeper has refused it, and says why
    except BaseException:
        writer.transport.abort()
        raise
    writer.write(line.frame(line.DATA, b""))


async def _frames(credential: Credential, errand: Errand[Any], data: Data) -> AsyncGenerator[tuple[bytes, bytes]]:
    lost = Refusal(503, "the pool has broken off this request. Try again")
    try:
        reader, writer = await asyncio.open_unix_connection(line.SOCKET, limit=2**20)
    except OSError:
        raise lost from None
    for message in (Hello(credential, type(errand).__name__), errand):
        writer.write(line.frame(line.DATA, msgspec.json.encode(message)))
    sending, kind = asyncio.create_task(_send(writer, data)), line.DATA
    try:
        while kind == line.DATA:
            kind, length = line.HEADER.unpack(await reader.readexactly(line.HEADER.size))
            content = await reader.readexactly(length)
            if kind == line.REFUSAL:
                raise Refusal(*msgspec.json.decode(content))
            yield kind, content
    except (asyncio.IncompleteReadError, ConnectionError):
        raise (sending.done() and sending.exception()) or lost from None
    finally:
        writer.transport.abort()
        sending.cancel()
        with suppress(BaseException):
            await sending


@dataclass(frozen=True)
class Visitor:
    """Each method raises a Refusal if the keeper does. It checks the credential for every errand."""

    credential: Credential
    is_a_refresh: bool = False  # nobody is waiting for the answer

    async def ask_for_json(self, errand: Errand[Any], data: Data = None) -> bytes:
        async with _turns[type(errand)].turn() if self.is_a_refresh else nullcontext():
            return b"".join([content async for _, content in _frames(self.credential, errand, data)])

    async def ask(self, errand: Errand[T], data: Data = None) -> T:
        return cast(T, msgspec.json.decode(await self.ask_for_json(errand, data), type=errand.result()))

    async def stream(self, errand: Stream, data: Data = None) -> AsyncGenerator[bytes]:
        """The last chunk is empty, and others may be. Close it with `aclosing`, which ends the errand."""
        async with aclosing(_frames(self.credential, errand, data)) as frames:
            async for _, content in frames:
                yield content
