"""Whether the head can be reached, and from where, at the level of names and TCP."""

import fcntl
import socket
import struct
from contextlib import suppress
from pathlib import Path

SIOCGIFADDR = 0x8915


def resolve(host: str, port: int) -> set[str]:
    try:
        return {str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)}
    except OSError:
        return set()


def linked(addresses: set[str], port: int) -> bool:
    """Whether a daemon has a connection to the head. One that has joined keeps its connection open."""
    for address in addresses:
        family, table = (socket.AF_INET6, "tcp6") if ":" in address else (socket.AF_INET, "tcp")
        words = struct.iter_unpack("=I", socket.inet_pton(family, address))
        established = f" {''.join(f'{word:08X}' for (word,) in words)}:{port:04X} 01 "
        with Path("/proc/net", table).open() as connections:
            if any(established in line for line in connections):
                return True
    return False


def listens(addresses: set[str], port: int) -> bool:
    for address in addresses:
        try:
            socket.create_connection((address, port), timeout=1).close()
        except OSError:
            continue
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
