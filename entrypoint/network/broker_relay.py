"""Pass connections from a loopback port to the head. config.d/20-network.conf says why.

Nodes on one host network cannot all have that port. The one that has it hands each connection to the node that made
it, so that none is carried by a neighbour who may leave, or who is in another pool.
"""

import re
import socket
import threading
import time
from contextlib import suppress
from typing import NoReturn

from condorbox.rules.parsing import RELAY_PORT, Address
from entrypoint.network import own_address, splice

CALLER = re.compile(rb"<[^<>?]*:([0-9]{1,5})[?>]")  # a daemon begins by giving its own address


def _inbox(port: int) -> str:
    return f"\0condorbox-relay-{port}"


def _listen() -> socket.socket | None:
    with suppress(OSError):
        return socket.create_server(("127.0.0.1", RELAY_PORT), backlog=1024)
    return None


class Relay:
    def __init__(self, head: Address, own_port: int) -> None:
        """Make this before the daemons start, so that their first call is not refused."""
        self.head, self.own_port, self.server = head, own_port, _listen()
        self.inbox = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.inbox.bind(_inbox(own_port))

    def serve(self) -> NoReturn:
        while not self.server:
            time.sleep(0.25)
            self.server = _listen()
        splice.serve(self.server, self._sort)

    def take_over(self) -> NoReturn:
        while True:
            for descriptor in socket.recv_fds(self.inbox, 1, 1, socket.MSG_CMSG_CLOEXEC)[1]:
                near = socket.socket(fileno=descriptor)
                threading.Thread(target=self._pass_on, args=(near,), daemon=True).start()

    def _sort(self, near: socket.socket) -> None:
        with suppress(OSError), near:
            caller = CALLER.search(splice.first_message(near))
            if not (caller and int(caller[1]) != self.own_port and _hand_over(near, int(caller[1]))):
                self._pass_on(near)

    def _pass_on(self, near: socket.socket) -> None:
        splice.pass_on(near, own_address.as_heard(self.head))


def _hand_over(near: socket.socket, port: int) -> bool:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as post:
        return post.connect_ex(_inbox(port)) == 0 and socket.send_fds(post, [b"."], [near.fileno()]) > 0
