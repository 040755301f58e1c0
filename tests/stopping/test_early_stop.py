"""A node that is told to stop while it starts."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.nodes import NODE, SH
from tests.support.parts import in_part

STEPS = ("python3", "tini", "condor_master", "condor_shared_p", "condor_startd")  # as their processes appear


def programs(pid):
    """Of that process and all below it."""
    with suppress(OSError):
        yield Path(f"/proc/{pid}/comm").read_text().strip()
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield from programs(child)


def signal_at(step, number, pool):
    """From the host, since the engine would take longer than most steps do."""
    held = ["-c", f"until [ -e /go ]; do sleep 0.05; done; exec {NODE} worker"]
    node = pool.start("worker", base="musl", options=[f"--entrypoint={SH}"], command=held)
    pid, reached = node.inspect()["State"]["Pid"], set(STEPS[STEPS.index(step) :])
    Path(f"/proc/{pid}/root/go").touch()
    while reached.isdisjoint(running := list(programs(pid))):
        assert running, node.logs()
    os.kill(pid, number)
    return node


@pytest.mark.parametrize("step", [*STEPS[:2], *in_part("outages", *STEPS[2:])])
@pytest.mark.parametrize("number", [signal.SIGTERM, *in_part("outages", signal.SIGINT, signal.SIGQUIT)])
def test_a_stop_is_obeyed_at_each_step_of_a_start(pool, step, number):
    node = signal_at(step, number, pool)
    assert node.exit_code() == 0 and "Traceback" not in node.logs()


@pytest.mark.outages
def test_a_reconfig_during_a_start_does_not_end_it(pool):
    assert signal_at("tini", signal.SIGHUP, pool).wait_for_log("StartLog: ")


@pytest.mark.outages
def test_a_stop_ends_a_hook_that_hangs(pool):
    node = pool.start("worker", options=[pool.mount("/root/config/pre-exec.sh", "echo hanging; sleep 9999")])
    node.wait_for_log("hanging")
    assert node.stop(seconds=60) == 0


def test_a_command_that_is_not_ours_has_no_signal_blocked(pool):
    assert pool.once("grep", "SigBlk", "/proc/1/status", base="musl").stdout.split() == ["SigBlk:", "0" * 16]
