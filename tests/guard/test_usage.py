"""The queue and the history say what a job really used."""

import pytest

from tests.support.pools import NON_ROOT, Pool
from tests.support.shell import wait_for

HOLD = "block = b'x' * (300 << 20)\n"
PARALLEL = "universe = parallel\nmachine_count = 1"


@pytest.fixture(scope="module", params=["root", pytest.param("non-root", marks=pytest.mark.neighbours)])
def site(request):
    timers = ("POLLING_INTERVAL", "STARTER_UPDATE_INTERVAL", "SHADOW_QUEUE_UPDATE_INTERVAL")
    with Pool(env={"NUM_CPUS": "3"} | {f"_CONDOR_{timer}": "2" for timer in timers}) as pool:
        options = [*NON_ROOT, "--tmpfs=/tmp"] if request.param == "non-root" else []
        yield pool.start("mini", options=options).wait_until_ready()


def peak(job):
    job.output()
    return int(job.history("MemoryUsage")[0])


@pytest.mark.parametrize("description", ["", PARALLEL], ids=["batch", "parallel"])
def test_a_spike_of_memory_counts(site, description):
    assert 300 <= peak(site.python(HOLD + "time.sleep(1)", description)) < 330


@pytest.mark.neighbours
def test_a_parallel_jobs_last_peak_counts_when_an_update_follows_it(site):
    """The hook is kept from ending until the starter has sent an update that the shadow drops."""

    def hook_has(pattern):
        return site.sh(f"grep '{pattern}' /proc/$(pidof job-hook)/status", check=False)

    def dropped_updates():
        return site.sh("cat $(condor_config_val SHADOW_LOG)").count("no Node defined in update ad")

    job = site.script("echo 409600 >.condor_peak; cp /bin/sleep napper; ./napper 300; rm napper", PARALLEL)
    napper = wait_for("the job", lambda: site.sh("pidof napper", check=False))
    site.freeze_supervisor()
    site.sh(f"kill {napper}")
    wait_for("the hook to wait for the guard", lambda: hook_has("^State:.S"))
    site.sh("kill -STOP $(pidof job-hook)")
    site.thaw_supervisor()
    wait_for("the guard to let the hook go", lambda: hook_has("^ShdPnd:.*[1-9a-f]"))
    before = dropped_updates()
    wait_for("a whole update", lambda: dropped_updates() >= before + 2)
    site.sh("kill -CONT $(pidof job-hook)")
    assert 390 <= peak(job) <= 400


def test_processes_count_together_and_what_they_share_counts_once(site):
    forks = "for _ in range(3):\n    if not os.fork(): own = b'y' * (50 << 20); time.sleep(3); os._exit(0)\n"
    assert 420 < peak(site.python(HOLD + forks + "for _ in range(3): os.wait()")) < 490


def test_the_queue_has_the_peak_while_the_job_runs(site):
    job = site.python(HOLD + "time.sleep(0.5); del block; time.sleep(300)")
    wait_for("the peak", lambda: job.each("MemoryUsage >= 300") == ["true"], timeout=60)
    job.remove()


def test_a_job_that_is_held_for_its_memory_shows_it(site):
    job = site.python(HOLD + "time.sleep(300)", "request_memory = 128")
    assert "far more memory" in job.hold_reason() and 192 <= int(job.each("MemoryUsage")[0]) < 330
    job.remove()


def test_the_peak_that_a_wrapper_leaves_counts_if_it_is_a_number(site):
    notes = ("echo 409600 >.condor_peak", "echo 4e9 >.condor_peak", "mkfifo .condor_peak")
    number, *others = map(peak, [site.script(note) for note in notes])
    assert 390 <= number <= 400 and max(others) < 20


def test_the_time_of_short_lived_children_counts(site):
    job = site.python("""
        for _ in range(30):
            if not os.fork():
                while time.process_time() < 0.03: pass
                os._exit(0)
            os.wait()
        print(sum(os.times()[:4]))
        """)
    spent = float(job.output())
    assert float(job.history("RemoteUserCpu + RemoteSysCpu")[0]) == pytest.approx(spent, abs=0.3)
