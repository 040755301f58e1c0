"""Pass connections from a loopback port to the head. config.d/20-network.conf says why."""

import socket
import threading
from contextlib import suppress
from typing import NoReturn

from entrypoint.settings.parsing import RELAY_PORT, Address


def _copy(source: socket.socket, target: socket.socket) -> None:
    try:
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
    except OSError:
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def _pass_on(near: socket.socket, head: Address) -> None:
    with suppress(OSError), near, socket.create_connection((head.host, head.port), timeout=20) as far:
        far.settimeout(None)
        for end in (near, far):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The daemons' own keep-alives reach no further than this process.
        far.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT):
            far.setsockopt(socket.IPPROTO_TCP, option, 8)
        back = threading.Thread(target=_copy, args=(far, near), daemon=True)
        back.start()
        _copy(near, far)
        back.join()


def listen() -> socket.socket:
    """Before the daemons start, so that their first call is not refused."""
    return socket.create_server(("127.0.0.1", RELAY_PORT), backlog=1024)


def serve(server: socket.socket, head: Address) -> NoReturn:
    while True:
        with suppress(ConnectionError):
            threading.Thread(target=_pass_on, args=(server.accept()[0], head), daemon=True).start()
