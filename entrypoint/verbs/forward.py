"""Pass a port on to a node. Docker publishes none of a container that is only on an internal network."""

import socket
import threading
from contextlib import suppress
from typing import NoReturn

from entrypoint.settings import parsing
from entrypoint.supervisor import splice


def run(target: str) -> NoReturn:
    address = parsing.named("HOST:PORT", target, parsing.address)
    server = socket.create_server(("", address.port), backlog=1024)
    while True:
        with suppress(ConnectionError):
            threading.Thread(target=splice.pass_on, args=(server.accept()[0], address), daemon=True).start()
