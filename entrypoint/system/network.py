"""Whether the head can be reached, and from where, at the level of names and TCP."""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

SIOCGIFADDR = 0x8915


def resolve(host: str, port: int) -> set[str]:
    try:
        return {str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)}
    except OSError:
        return set()


def _connections() -> Iterator[str]:
    """Read only as far as is asked for: each table costs the kernel milliseconds, even an empty one."""
    for table in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")):
        if table.exists():
            with table.open() as rows:
                yield from rows


def _established() -> dict[int, str]:
    """The far end of each connection, as the kernel spells it, by its socket's inode."""
    rows = (line.split() for line in _connections() if " 01 " in line)
    return {int(row[9]): row[2] for row in rows if row[3] == "01"}


def far_ends(addresses: set[str], port: int) -> set[str]:
    """Where calls to these addresses really lead. Cilium sends a call for a Service straight to its pod."""
    found = set()
    for address in addresses:
        with suppress(OSError, KeyError), socket.create_connection((address, port), timeout=1) as call:
            found.add(_established()[os.fstat(call.fileno()).st_ino])
    return found


def linked(ends: set[str]) -> bool:
    """Whether a daemon has a connection to the head. One that has joined keeps its connection open."""
    return any(f" {end} 01 " in row for row in _connections() for end in ends)


def tcp_counters(*, with_packets: bool) -> list[str]:
    """These change when a connection comes or goes, and cost far less to read than the tables that `linked` needs."""
    names, values = (row.split() for row in Path("/proc/net/snmp").read_text().splitlines() if row.startswith("Tcp:"))
    return values[names.index("ActiveOpens") : names.index("InSegs") + with_packets]


def keep_alive(connection: socket.socket, seconds: int) -> None:
    """Notice a peer that has vanished: probe it after this many seconds, at this interval, this many times."""
    connection.settimeout(None)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT):
        connection.setsockopt(socket.IPPROTO_TCP, option, seconds)


def listens(addresses: set[str], port: int) -> bool:
    for address in addresses:
        with suppress(OSError), socket.create_connection((address, port), timeout=1):
            return True
    return False


def interfaces() -> dict[str, str]:
    """The name of each by its IPv4 address."""
    found = {}
    with socket.socket() as probe:
        for _, name in socket.if_nameindex():
            with suppress(OSError):  # it has none
                found[socket.inet_ntoa(fcntl.ioctl(probe, SIOCGIFADDR, name.encode().ljust(40, b"\0"))[20:24])] = name
    return found


def sources(addresses: set[str], port: int) -> list[str]:
    """Our IPv4 addresses from which the routes lead to these, without loopback. Nothing is sent."""
    found = []
    for address in sorted(addresses):
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:  # there may be no route
            probe.connect((address, port))
            found.append(probe.getsockname()[0])
    return [address for address in found if not address.startswith("127.")]
