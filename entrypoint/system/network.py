"""Whether the head can be reached, at the level of names and TCP."""

import socket
import struct
from pathlib import Path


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
