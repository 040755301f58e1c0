"""Run one errand, in a process of its own: check the visitor, become them, and answer."""

import os
import select
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

import msgspec

from condorbox.rules.messages import Problem, one_line, plain, warn
from entrypoint.condor import pool
from entrypoint.jobs import answers, finding
from entrypoint.users import becoming
from entrypoint.web import line
from entrypoint.web.errands import access, files, jobs, notebooks  # noqa: F401  # each fills in FUNCTIONS
from entrypoint.web.errands import pool as _pool  # noqa: F401
from entrypoint.web.errands.visit import FUNCTIONS, Visit
from entrypoint.web.keeper import passes
from entrypoint.web.keeper.passes import Visitor
from entrypoint.web.line import Hello, Refusal
from entrypoint.web.schema.access import Secret
from entrypoint.web.schema.errand import Errand, Stream

STATUSES = {finding.NotYours: 403, finding.Missing: 404, answers.QueueAway: 503}
Admission = tuple[Visitor, Secret | None]


def _receive(reader: BinaryIO, longest: int = 2**26) -> bytes:
    if len(header := reader.read(line.HEADER.size)) == line.HEADER.size:
        _, length = line.HEADER.unpack(header)
        if length <= longest and len(content := reader.read(length)) == length:
            return content
    raise Problem("the request was cut off before its end")


def _refusal(error: Exception) -> bytes:
    if isinstance(error, Problem):
        status = error.status if isinstance(error, Refusal) else STATUSES.get(type(error), 400)
        return line.frame(line.REFUSAL, msgspec.json.encode([status, plain(str(error))]))
    warn(f"a request to the web failed: {one_line(error)}")
    return _refusal(Refusal(500, "the pool failed at this request. Its admin can see why: condorbox logs submit"))


def _admit(hello: Hello, kind: type[Errand[Any]]) -> Admission:
    visitor = passes.admit(hello.credential, kind.accepts)
    if kind.ends_the_session:
        passes.end_session(visitor)
    return visitor, passes.issue(visitor, kind.issues) if kind.issues else None


def _admit_apart(connection: socket.socket, hello: Hello, kind: type[Errand[Any]]) -> Admission | None:
    """In a child, so that no key is left in the memory of a process that a user is to own. None after a refusal."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, msgspec.json.encode(_admit(hello, kind)))
        except Exception as error:
            connection.sendall(_refusal(error))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        verdict = pipe.read()
    os.waitpid(child, 0)
    return msgspec.json.decode(verdict, type=Admission) if verdict else None


def _watch(connection: socket.socket, visitor: Visitor, is_a_stream: bool) -> None:
    """Hang up on a visitor who is revoked. A stream ends with its line. Another errand is not left half done."""
    hang_up = select.poll()
    hang_up.register(connection, select.POLLHUP)
    with suppress(Problem):
        while not hang_up.poll(1000):
            passes.check_still_valid(visitor)
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    if is_a_stream:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _frames(connection: socket.socket) -> Iterator[bytes]:
    reader = connection.makefile("rb")
    hello = msgspec.json.decode(_receive(reader, 8 * line.LONGEST_SECRET), type=Hello)
    kind, function = FUNCTIONS[hello.errand]
    if not (admission := _admit_apart(connection, hello, kind)):
        return
    visitor, issued = admission
    becoming.asker(visitor.user)
    pool.reload_config()
    asked = msgspec.json.decode(_receive(reader), type=kind)
    if (is_a_stream := isinstance(asked, Stream)) or kind.takes_data:
        threading.Thread(target=_watch, args=(connection, visitor, is_a_stream), daemon=True).start()
    with answers.explained():
        result = function(asked, Visit(visitor.user, visitor.kind, issued, iter(partial(_receive, reader), b"")))
        if is_a_stream:
            yield from (line.frame(line.DATA, data) for data in result)
        yield line.frame(line.RESULT, b"" if is_a_stream else msgspec.json.encode(result))


def run(connection: socket.socket) -> None:
    os.nice(5)  # jobs' starts come first
    with suppress(ConnectionError, KeyboardInterrupt):
        try:
            for frame in _frames(connection):
                connection.sendall(frame)
        except Exception as error:
            if not isinstance(error, ConnectionError):
                connection.sendall(_refusal(error))
