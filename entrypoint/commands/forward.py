"""Pass ports on to a node. Docker publishes none of a container that is only on an internal network."""

import select
import threading
from contextlib import suppress
from typing import NoReturn

from condorbox.rules import parsing
from entrypoint.network import splice
from entrypoint.system import network


def run(*targets: str) -> NoReturn:
    addresses = [parsing.named("HOST:PORT", target, parsing.address) for target in targets]
    servers = {network.serve_everywhere(address.port): address for address in addresses}
    while True:
        for server in select.select(servers, [], [])[0]:
            with suppress(ConnectionError):
                threading.Thread(target=splice.pass_on, args=(server.accept()[0], servers[server]), daemon=True).start()
