"""The commands of a lab's admin on each engine, where no other pool is in the way."""

import json

import pytest

from tests.support import bases, engines
from tests.support.images import image
from tests.support.nodes import UNTIL_GO
from tests.support.shell import wait_for

pytestmark = pytest.mark.engines


@pytest.mark.parametrize("kind", [*engines.KINDS, "rootless"])
def test_the_only_pool_needs_no_name_and_its_old_worker_drains(pool, kind):
    def states(**options):
        status = json.loads(engine.condorbox("status", "--json", **options).stdout)
        return {node["name"]: node["state"] for node in status["nodes"] if node["role"] == "worker"}

    engine = engines.Engine(pool, kind)
    engine.load(bases.image("musl"), image("init", "musl"))
    choices = ["--base", bases.image("musl"), "--runtime", image("init", "musl"), "--internal"]
    engine.condorbox("up", "--name", "lab", *choices)
    assert engine.condorbox("status").stdout.startswith("Pool lab on")
    job = engines.Inner(engine, "lab-submit").script(UNTIL_GO).wait_for_start()
    engine.condorbox("user", "add", "bob")
    engine.condorbox("up", "--env", "STAGE=2")
    assert states() == {"lab-worker-1_draining": "draining", "lab-worker-1b": "running"}
    engines.Inner(engine, "lab-worker-1_draining").sh("touch /tmp/go")
    assert (job.output(), job.hosts()) == ("worker-1", ["worker-1"])
    wait_for("the old worker to go", lambda: states() == {"lab-worker-1b": "running"})
    assert "--delete needs the pool's name" in engine.condorbox("down", "--delete", check=False).stderr

    engine.condorbox("up", "--name", "other", *choices)
    assert "--name or CONDORBOX_POOL: lab, other" in engine.condorbox("status", check=False).stderr
    assert states(env={"CONDORBOX_POOL": "lab"}) == {"lab-worker-1b": "running"}
    assert "_draining" in engine.docker("ps", "--all") and "_draining" not in engine.docker("ps")
