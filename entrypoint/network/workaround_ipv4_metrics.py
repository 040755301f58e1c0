"""condor_metricd listens only on IPv4, whatever its config says. So we pass calls over IPv6 on to it.

Fault of: HTCondor 25.14.1
Shown by: tests/network/test_ipv6.py::test_the_web_and_the_metrics
"""

import socket
from functools import partial
from typing import NoReturn

from condorbox.rules.parsing import Address
from entrypoint.network import splice


def serve(port: int) -> NoReturn:
    with socket.create_server(("::", port), family=socket.AF_INET6) as server:
        splice.serve(server, partial(splice.pass_on, address=Address("127.0.0.1", port)))
