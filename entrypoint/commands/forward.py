"""Pass a port on to a node. Docker publishes none of a container that is only on an internal network."""

import socket
from typing import NoReturn

from condorbox.rules import parsing
from entrypoint.network import splice


def run(target: str) -> NoReturn:
    address = parsing.named("HOST:PORT", target, parsing.address)
    splice.serve(socket.create_server(("", address.port), backlog=1024), lambda near: splice.pass_on(near, address))
