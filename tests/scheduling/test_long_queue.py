"""A queue that is longer than the schedd's limits. `make bench ARGS=queue` times it."""

import pytest

from tests.support.nodes import HELD, IDLE, RUNNING
from tests.support.shell import wait_for

pytestmark = pytest.mark.outages


def test_jobs_that_fit_no_slot_are_all_counted_and_hide_no_later_job(pool):
    pool.base = "musl"
    submit = pool.up(1)["submit"]
    assert submit.sh("condor_config_val SCHEDD_INTERVAL") == "1"
    large = submit.script("true", "log =\nrequest_cpus = 99", queue="queue 20000")
    held = submit.script("true", "log =\nhold = true", queue="queue 5001")
    assert submit.script("hostname").output() == "worker1"
    idle_line, held_line = submit.doctor().splitlines()
    assert idle_line.startswith(f"Problem: job {large.id}.0 (and 19999 more) fits no slot")
    assert held_line.startswith(f"Problem: job {held.id}.0 (and 5000 more) is held")
    wait_for("a slower count", lambda: submit.sh("condor_config_val -schedd SCHEDD_INTERVAL") == "2")

    # Every job of a cluster is judged by its own request, and what has no room for a line is still counted.
    mixed = submit.script(
        "true", "request_cpus = 1 + $(Process)\nrequirements = Cpus > 0\nhold = true", queue="queue 32"
    )
    mixed.wait_for_status(*[HELD] * 32).sh(f"condor_release {mixed.id}")
    mixed.wait_for_status(*[IDLE] * 30)
    lines = submit.doctor().splitlines()
    assert len(lines) == 21 and f"job {mixed.id}.2 fits no slot: it requests 3 CPUs" in lines[2]
    assert f"job {mixed.id}.20 (and 11 more) waits for other reasons" in lines[-1]


@pytest.mark.parametrize("limit", ["MAX_JOBS_RUNNING", "CONDORBOX_MOST_RUNNING"])
def test_a_limit_on_running_jobs_holds(pool, limit):
    pool.base = "musl"
    pool.start("submit", options=[pool.mount("/etc/condor/config.d/limit.conf", f"{limit} = 1\n")])
    submit = pool.up(1)["submit"]
    first = submit.script("sleep 600").wait_for_status(RUNNING)

    def cycles():
        return int(submit.sh("grep -c 'Negotiating for Submitter' /var/lib/htcondor/log/SchedLog"))

    wait_for("the schedd's count", lambda: submit.sh("condor_status -schedd -af ShadowsRunning") == "1")
    second, before = submit.script("echo second"), cycles()
    wait_for("a few negotiations", lambda: cycles() > before + 8)
    assert second.each("JobStatus") == [IDLE]
    first.remove()
    assert second.output() == "second"
