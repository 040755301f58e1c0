"""The link to the head."""

import socket

from entrypoint.system import network


def test_a_link_is_found_where_the_kernel_has_rewritten_its_address():
    """It sends a call for 0.0.0.0 to 127.0.0.1, as Cilium sends one for a Service to its pod."""
    with socket.create_server(("127.0.0.1", 0)) as head:
        port = head.getsockname()[1]
        ends = network.far_ends({"0.0.0.0"}, port)
        assert ends and not network.linked(ends)
        with socket.create_connection(("0.0.0.0", port)):
            assert network.linked(ends)
    assert not network.far_ends({"127.0.0.1"}, port)
