"""Whether the head can be reached, and from where, at the level of names and TCP."""

import fcntl
import ipaddress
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


def own_name() -> str:
    """With its domain, if /etc/hosts gives one. The runtime's libc asks no name server for it."""
    with suppress(OSError, UnicodeError):
        return socket.getaddrinfo(socket.gethostname(), None, flags=socket.AI_CANONNAME)[0][3]
    return socket.gethostname()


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


def serve_everywhere(port: int) -> socket.socket:
    """On IPv4, and on IPv6 if the kernel has it."""
    if socket.has_dualstack_ipv6():
        return socket.create_server(("", port), backlog=1024, family=socket.AF_INET6, dualstack_ipv6=True)
    return socket.create_server(("", port), backlog=1024)


def interfaces() -> dict[str, str]:
    """The name of each by its IPv4 address, and by each of its IPv6 addresses that other machines could call."""
    found = {}
    with socket.socket() as probe:
        for _, name in socket.if_nameindex():
            with suppress(OSError):  # it has none
                found[socket.inet_ntoa(fcntl.ioctl(probe, SIOCGIFADDR, name.encode().ljust(40, b"\0"))[20:24])] = name
    with suppress(FileNotFoundError):
        for address, _, _, scope, _, name in map(str.split, Path("/proc/net/if_inet6").read_text().splitlines()):
            if scope == "00":
                found[str(ipaddress.IPv6Address(int(address, 16)))] = name
    return found


def _source(address: str, port: int) -> str | None:
    """Our address from which the routes lead there, if they do. Nothing is sent."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.connect((address, port))
        return str(probe.getsockname()[0])
    return None


def best(addresses: set[str], port: int) -> str:
    """One that a route leads to. Like HTCondor, we take IPv4 before IPv6."""
    return min(addresses, key=lambda address: (not _source(address, port), ":" in address, address))


def sources(addresses: set[str], port: int) -> list[str]:
    """Ours from which the routes lead to these, without loopback. They are IPv6 only if no IPv4 route does."""
    found = list(filter(None, (_source(address, port) for address in sorted(addresses))))
    found = [address for address in found if ":" not in address] or found
    return [address for address in found if not ipaddress.ip_address(address).is_loopback]
