"""HTCondor's addresses, such as <10.0.0.2:9618?addrs=10.0.0.2-9618&sock=startd_9_c071>, and what listens at them."""

import errno
import re
import selectors
import socket
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

Endpoint = tuple[str, int]
PLAIN = re.compile(r"<[][\w.:?&=+%#/-]+>")  # a worker chooses its address, so only such a one may go into our config
SECONDS = 2  # the kernel answers however busy a node is, and sends a lost packet again after 1 s
AT_ONCE = 500  # of the 1,024 files that a process may usually open
# Any other error is a shortage on this side.
NO_WAY = (errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EADDRNOTAVAIL, errno.EPERM, errno.EACCES)


def endpoint(address: str) -> str:
    """As IP:PORT."""
    return address.strip("<>").partition("?")[0]


def ip(address: str) -> str:
    return endpoint(address).rpartition(":")[0].strip("[]")


def daemon(address: str) -> str:
    """Its name among the daemons that share that port."""
    return found[1] if (found := re.search(r"[?&]sock=([^&>]+)", address)) else ""


def identity(address: str) -> str:
    """The parts that stay the same while the daemon runs. A daemon that replaces it has others."""
    return f"{endpoint(address)}/{daemon(address)}"


def of_claim(claim: str) -> str:
    """A claim's id is ADDRESS#TIME#..., and the address of a node with a broker has a # of its own."""
    return claim[: claim.find(">") + 1]


def is_brokered(address: str) -> bool:
    """Whether the daemon is reached by asking it to call back. It may then take no connection itself."""
    return "CCBID=" in address


def _endpoints(address: str) -> list[Endpoint]:
    """One for each protocol. Empty if HTCondor might reach the daemon another way."""
    listed = re.search(r"[?&]addrs=([^&>]+)", address)
    if not listed or is_brokered(address) or "PrivAddr=" in address:
        return []
    pairs = re.findall(r"([\d.]+|\[[\da-f-]+\])-(\d{1,5})", listed[1])
    return [(host.strip("[]").replace("-", ":"), int(port) % 65536) for host, port in pairs]


def _closed(endpoints: Sequence[Endpoint]) -> set[Endpoint]:
    closed = set()
    with ExitStack() as stack, selectors.DefaultSelector() as waiting:
        for each in endpoints:
            try:
                call = stack.enter_context(socket.socket(socket.AF_INET6 if ":" in each[0] else socket.AF_INET))
                call.setblocking(False)
                call.connect(each)
            except BlockingIOError:
                waiting.register(call, selectors.EVENT_WRITE, (call, each))
            except OSError as error:
                if error.errno in (*NO_WAY, errno.EAFNOSUPPORT):
                    closed.add(each)
        deadline = time.monotonic() + SECONDS
        while waiting.get_map() and (answers := waiting.select(deadline - time.monotonic())):
            for call, each in (key.data for key, _ in answers):
                waiting.unregister(call)
                if call.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) in NO_WAY:
                    closed.add(each)
        return closed | {key.data[1] for key in waiting.get_map().values()}


def unreachable(addresses: Iterable[str]) -> set[str]:
    """The addresses that should take a connection from here, but refuse it or do not answer."""
    ways = {address: set(_endpoints(address)) for address in addresses}
    endpoints = sorted(set().union(*ways.values()))
    closed = set().union(*(_closed(endpoints[n : n + AT_ONCE]) for n in range(0, len(endpoints), AT_ONCE)))
    return {address for address, own in ways.items() if own and own <= closed}
