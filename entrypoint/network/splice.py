"""Pass a connection on to another address, without reading it."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from condorbox.rules.parsing import Address
from entrypoint.system import network

CONNECT_SECONDS = 20
SHORTEST_OPENING = 32  # bytes


def cut(*ends: socket.socket) -> None:
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


def _copy(source: socket.socket, target: socket.socket) -> None:
    try:
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
    except OSError:
        cut(source, target)


def first_message(near: socket.socket) -> bytes:
    """What the caller has sent so far, which stays unread. HTCondor's callers speak first, and at once."""
    near.settimeout(CONNECT_SECONDS)
    near.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, SHORTEST_OPENING)
    message = near.recv(4096, socket.MSG_PEEK)
    near.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, 1)
    return message


def serve(server: socket.socket, handle: Callable[[socket.socket], None]) -> NoReturn:
    """Give each connection a thread."""
    while True:
        with suppress(ConnectionError):
            threading.Thread(target=handle, args=(server.accept()[0],), daemon=True).start()


def pass_on(near: socket.socket, address: Address) -> None:
    with suppress(OSError), near, connect(address) as far:
        join(near, far)


def connect(address: Address, source: str | None = None) -> socket.socket:
    return socket.create_connection((address.host, address.port), CONNECT_SECONDS, (source, 0) if source else None)


def join(near: socket.socket, far: socket.socket) -> None:
    """Copy both ways until the far end closes. A daemon keeps its end open while it needs the connection."""
    for end in (near, far):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        network.keep_alive(end, 8)  # the daemons' own keep-alives reach no further than this process
    forth = threading.Thread(target=_copy, args=(near, far), daemon=True)
    forth.start()
    _copy(far, near)
    forth.join(CONNECT_SECONDS)
    cut(near, far)
    forth.join()
