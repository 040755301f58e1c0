"""A task of a real node fails."""

import pytest

from tests.support.shell import docker


@pytest.mark.outages
def test_a_supervisors_task_that_fails_starts_again(pool):
    worker = pool.start("worker")
    worker.wait_for_log("StartLog: .*Changing activity|StartLog: .*allocated")
    docker("update", "--pids-limit=1", worker.container)
    worker.wait_for_log("warning: watching the head failed")
    docker("update", "--pids-limit=1000", worker.container)
    pool.start("head")
    assert worker.wait_for_log("connected to the head") and worker.wait_until_ready()
