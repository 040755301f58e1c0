"""Pools whose nodes have no IPv4 address but loopback."""

import secrets

from tests.support.nodes import NODE, SH
from tests.support.pools import Pool
from tests.support.shell import docker

WITHOUT_IPV4 = f'/opt/htcondor/libexec/busybox ip -4 address flush dev eth0; exec {NODE} "$@"'


def prefix():
    """A /64 of a random private /48."""
    return f"fd{secrets.token_hex(1)[0]}c:{secrets.token_hex(2)}:{secrets.token_hex(2)}::/64"


class DualStackPool(Pool):
    def add_network(self, name):
        options = ["--internal", "--ipv6", f"--subnet={prefix()}", f"--label={self.label}"]
        docker("network", "create", *options, f"{self.id}-{name}")
        return f"{self.id}-{name}"


class Ipv6Pool(DualStackPool):
    """Before Docker 28 every network has IPv4, so each node drops its address. Its name still has that one too."""

    def start(self, role, name=None, *, options=(), command=None, **how):
        if role != "laptop":
            options = [*options, "--cap-add=NET_ADMIN", f"--entrypoint={SH}"]
            command = ["-ec", WITHOUT_IPV4, "sh", *(command or [role])]
        return super().start(role, name, options=options, command=command, **how)


def address(node):
    """In brackets, as in a URL."""
    return f"[{next(iter(node.inspect()['NetworkSettings']['Networks'].values()))['GlobalIPv6Address']}]"
