"""What each mpirun needs on workers that have only IPv6."""

import re
import socket
import string
import threading
from functools import partial
from ipaddress import IPv4Address

from condorbox.rules import parsing
from entrypoint.network import splice

UNUSED = IPv4Address("198.18.0.0")  # a range that is set aside for benchmarks
CONTROL_PORT = re.compile(r"(?<=--control-port )\S+")  # where MPICH's helper on each worker calls mpirun, over IPv4
VARIABLES = {
    # Open MPI 5 crashes if its host has no second name, which it otherwise takes from an IPv4 address. This makes one.
    "PRTE_MCA_prte_strip_prefix": ",".join(string.ascii_letters + string.digits),
    # Its usual way of pairing two workers' interfaces finds no IPv6 route.
    "OMPI_MCA_reachable": "weighted",
}


def host(address: str, position: int) -> str:
    """What mpirun calls a worker. No mpirun takes an IPv6 address, and it would look a name up.

    Only our agent has to find the worker by it, and the first worker is mpirun's own.
    """
    if ":" not in address:
        return address
    return str(UNUSED + position) if position else "127.0.0.1"


def through(own_address: str, command: str) -> str:
    """Listen at this address, pass calls on to the command's control port, and return a command that calls here."""

    def listen(target: re.Match[str]) -> str:
        server = socket.create_server(
            (own_address, 0), family=socket.AF_INET6 if ":" in own_address else socket.AF_INET
        )
        pass_on = partial(splice.pass_on, address=parsing.address(target[0]))
        threading.Thread(target=splice.serve, args=(server, pass_on), daemon=True).start()
        return str(parsing.Address(own_address, server.getsockname()[1]))

    return CONTROL_PORT.sub(listen, command)
