"""Exchange data with a command in a container, with no need of the engine's own command."""

import socket
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

import docker.utils.socket

from condorbox.engine.connection import Connection


class Talk:
    """The whole lines that the command prints. Its stdin stays open until `more` has ended, or until we have."""

    def __init__(self, channel: Any, first: bytes, more: Iterator[bytes] | None) -> None:
        self.channel, self.first, self.more = channel, first, more
        self.errors = ""  # its stderr

    def _send(self, connection: socket.socket) -> None:
        with suppress(OSError):  # the command has ended, and the reader says so
            connection.sendall(self.first)
            if self.more is not None:
                for chunk in self.more:
                    connection.sendall(chunk)
                connection.shutdown(socket.SHUT_WR)

    def chunks(self) -> Generator[bytes]:
        """Its stdout as it comes, whether or not that is text."""
        connection = getattr(self.channel, "_sock", self.channel)
        connection.settimeout(None)
        threading.Thread(target=self._send, args=[connection], daemon=True).start()
        # Closing only the socket would leave its HTTP response to complain at exit, from Python 3.13 on.
        with closing(self.channel._response), suppress(ConnectionError):
            for stream, data in docker.utils.socket.frames_iter(self.channel, tty=False):
                if stream == docker.utils.socket.STDERR:
                    self.errors += data.decode(errors="replace")
                else:
                    yield data

    def __iter__(self) -> Iterator[bytes]:
        pending = b""
        with closing(self.chunks()) as chunks:
            for data in chunks:
                *lines, pending = (pending + data).split(b"\n")
                yield from lines


class Talking(Connection):
    def talk(self, container: str, command: Sequence[str], first: bytes, more: Iterator[bytes] | None) -> Talk:
        started = self._api.exec_create(container, list(command), stdin=True)
        return Talk(self._api.exec_start(started["Id"], socket=True), first, more)
