"""The submit node has a new job counted and matched at once, and stops the spin that this allows."""

import pytest

from entrypoint.scheduling import new_jobs
from tests.support.pools import Pool
from tests.support.shell import wait_for


@pytest.fixture(scope="module")
def site():
    with Pool("musl") as pool:
        yield pool.up(1)


def counts_at_once(submit):
    return submit.sh("condor_config_val -schedd SCHEDD_MIN_INTERVAL") == "0"


def test_the_negotiator_is_called_for_a_waiting_job_and_not_before(site):
    def was_called():
        log = site["head"].sh("cat /var/lib/htcondor/log/NegotiatorLog")
        return f"Can't receive command request from {site['submit'].address} " in log

    assert not was_called()
    job = site["submit"].script("true", "request_cpus = 99")
    wait_for("a call", was_called, 30)
    job.remove()


def test_a_schedd_that_a_parallel_job_makes_spin_is_braked(site):
    """It spins while it sees free slots and gets none. Here a concurrency limit has the negotiator refuse them."""
    submit = site["submit"]
    submit.sh("condor_reconfig -schedd")  # the schedd may have started before the supervisor lifted the minimum
    wait_for("counting at once", lambda: counts_at_once(submit), 60)
    job = submit.script("true", "universe = parallel\nmachine_count = 1\nconcurrency_limits = suspect.all:2")
    wait_for("the brake", lambda: not counts_at_once(submit), 60)
    job.remove()


def test_the_brake_goes_on_at_a_spin_and_off_once_no_job_has_waited_for_a_while():
    brake = new_jobs.Brake()
    assert not any(brake.changes(second, True) for second in range(100) for _ in range(new_jobs.MOST_COUNTS))
    assert brake.changes(99, True) and brake.is_on
    assert not any(brake.changes(second, second <= 200) for second in range(100, 200 + new_jobs.CALM_SECONDS))
    assert brake.changes(200 + new_jobs.CALM_SECONDS, False) and not brake.is_on
    assert brake.changes(300, False, is_long=True) and not brake.changes(400, False, is_long=True)


@pytest.mark.parametrize(("now", "last_call", "due"), [(7.5, 6.5, 7.51), (7.02, 6.5, 7.1), (7.5, 7.1, 8.1)])
def test_a_call_comes_once_in_a_second_and_after_the_workers_have_reported(now, last_call, due):
    assert now + new_jobs.until_call(now, last_call) == pytest.approx(due)
