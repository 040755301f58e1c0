"""`ready` and `alive` on a node that is slow, beside one that is hung."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.nodes import NODE

pytestmark = pytest.mark.outages
DAEMONS = "$(pidof condor_master condor_collector condor_schedd condor_startd)"  # and any fork that is about to end


def probe_while_frozen(node, until):
    """The exit codes of both probes, with the daemons frozen until that command ends."""
    script = f"""
        kill -STOP {DAEMONS} || true
        {NODE} ready & ready=$!
        {NODE} alive & alive=$!
        ({until}; kill -CONT {DAEMONS} || true) &
        for probe in $ready $alive; do wait $probe && echo 0 || echo $?; done
        """
    return node.sh(script.strip()).split()


def test_a_slow_node_passes_and_a_hung_one_fails(pool):
    pool.base = "musl"
    nodes = list(pool.up(1).nodes.values())
    with ThreadPoolExecutor() as threads:
        # The others then wait for the head too.
        assert list(threads.map(probe_while_frozen, nodes, ["sleep 12", "sleep 11", "sleep 11"])) == [["0", "0"]] * 3
        ended = "while [ -e /proc/$ready -o -e /proc/$alive ]; do sleep 1; done"
        hung = list(threads.map(probe_while_frozen, nodes, [ended] * 3))
    assert hung == [["1", "1"]] * 3
    pool.wait()
