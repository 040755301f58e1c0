"""One port for clients and invited workers, which leads to the schedd and to the head's collector, and nowhere else.

It trusts nobody itself: those two daemons authenticate each caller. config.d/42-client-port.conf has the policy.
"""

import re
import socket
import threading
import time
from contextlib import suppress
from typing import NoReturn

from condorbox.rules.messages import warn
from condorbox.rules.parsing import Address
from entrypoint.condor.phrases import Phrase
from entrypoint.network import own_address, splice
from entrypoint.security import clients
from entrypoint.system import limits, network

MOST_CONNECTIONS = 2000
# We call the schedd from these, so that it can tell an outside caller from a local one.
SOURCES = {"127.0.0.1": "127.0.0.2", "::1": "::1"}
FROM_HERE = re.compile(r"<(?:127\.0\.0\.2|\[::1\]):(\d+)")
# After a packet's 5 bytes of header: the command that asks a shared port for one of its daemons, and then the name.
ASKS_BY_NAME = (75).to_bytes(8)


class ClientPort:
    def __init__(self, port: int, head: Address, own_port: int) -> None:
        self.server = network.serve_everywhere(port)
        self.head, self.schedd = head, Address("127.0.0.1", own_port)
        self.most = min(MOST_CONNECTIONS, limits.descriptors() // 4)  # the other tasks need files too
        self.room = threading.BoundedSemaphore(self.most)
        # Clients' connections and their users, by the port from which we call the schedd.
        self.open: dict[int, tuple[socket.socket, socket.socket]] = {}
        self.users: dict[int, str] = {}
        self.last_peer = ("", 0)

    def serve(self) -> NoReturn:
        while True:
            if not self.room.acquire(blocking=False):
                warn(f"the client port has its {self.most} connections, so more have to wait")
                self.room.acquire()
            try:
                threading.Thread(target=self._pass_on, args=(self.server.accept()[0],), daemon=True).start()
            except BaseException:
                self.room.release()
                raise

    def _pass_on(self, near: socket.socket) -> None:
        try:
            with suppress(OSError), near:
                message = splice.first_message(near)[5:]
                if message.startswith(ASKS_BY_NAME + b"collector\0"):
                    splice.pass_on(near, self.head)
                elif len(message) >= len(ASKS_BY_NAME) and not message.startswith(ASKS_BY_NAME):
                    self._to_the_schedd(near)
        finally:
            self.room.release()

    def _to_the_schedd(self, near: socket.socket) -> None:
        schedd = own_address.as_heard(self.schedd)
        with splice.connect(schedd, SOURCES[schedd.host]) as far:
            self.open[port := far.getsockname()[1]] = near, far
            self.users.pop(port, None)
            try:
                splice.join(near, far)
            finally:
                del self.open[port]

    def hear(self, line: re.Match[str]) -> None:
        """Learn whose each connection is, from two lines of the schedd's audit log that have its number in common."""
        connection, text = line[1], line.string[line.end() :]
        if (caller := Phrase.CALLER.pattern.match(text)) and (port := FROM_HERE.match(caller[2])):
            self.last_peer = connection, int(port[1])
        elif (identity := Phrase.IDENTITY.pattern.match(text)) and connection == self.last_peer[0]:
            self.users[self.last_peer[1]] = identity[3].partition("@")[0]

    def enforce(self) -> NoReturn:
        """The schedd looks at a token only as a session begins, and a transfer may last for hours."""
        while True:
            time.sleep(0.5)
            if self.open:
                since = time.time() - clients.SESSION_SECONDS
                revoked = {user for user, at in clients.revocations().items() if at > since}
                for port, ends in list(self.open.items()):
                    if self.users.get(port) in revoked:
                        splice.cut(*ends)
