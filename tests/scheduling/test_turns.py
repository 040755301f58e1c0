"""Fair turns, caps, weights and the longest run time, on a pool of `up` with four CPUs."""

import pytest

from tests.support.desks import GO, lab
from tests.support.nodes import HELD, IDLE, RUNNING
from tests.support.pools import Container
from tests.support.shell import wait_for

pytestmark = pytest.mark.lab
# It adds to the file `at-once` how many such jobs run in its folder.
COUNTED = "touch on.$$; ls on.* | wc -l >>at-once; sleep {}; rm on.$$"


@pytest.fixture
def site_of_its_own():
    with lab("--env=MEMORY=4096") as new:
        yield new
        print(*new.local("logs", "submit").stdout.splitlines()[-60:], sep="\n")


@pytest.fixture
def desks(site_of_its_own):
    return site_of_its_own.desk("ann"), site_of_its_own.desk("bob")


def count(desk, job, state):
    return desk.jobs()[job]["tasks"][state]


def stream(desk, *options, script="sleep $((3 + {} % 3))"):
    """300 short tasks that do not end together. It returns once they have had the pool for a while."""
    job = desk.submit(*options, "--array", "1-300", "--", "sh", "-c", script)
    wait_for("the stream to flow", lambda: count(desk, job, "succeeded") >= 6)
    return job


def counts(desk):
    path = desk.folder / "at-once"
    return list(map(int, path.read_text().split())) if path.exists() else []


def test_a_second_user_has_one_of_the_next_free_slots_and_no_job_is_stopped(desks):
    ann, bob = desks
    job = stream(ann)
    before = count(ann, job, "succeeded")
    assert bob("run", "id", "-un").stdout == "bob\n"
    assert count(ann, job, "succeeded") - before < 30
    wait_for("ann to have it all again", lambda: count(ann, job, "running") == 4)
    assert {task["starts"] for task in ann.tasks(job)} == {0, 1}


@pytest.mark.parametrize("large", [("--cpus", "4"), ("--memory", "4G")], ids=" ".join)
def test_a_stream_of_small_jobs_starves_no_large_one(desks, large):
    ann, bob = desks
    job = stream(ann)
    bob("run", *large, "true")
    # Nor one of the same user, which comes first but finds the pool busy.
    ann("cancel", job)
    ann.submit("sh", "-c", GO)
    own = ann.submit(*large, "true")
    job = stream(ann)  # so nothing is kept idle while an earlier job is in the way
    assert count(ann, own, "waiting") == 1
    (ann.folder / "go").touch()
    ann("wait", own)
    assert count(ann, job, "waiting") > 200


def test_parallel_jobs_take_turns_with_another_users_batch_jobs(desks):
    ann, bob = desks
    parallel = "universe=parallel machine_count=2 request_cpus=2 executable=/bin/sleep arguments=3 -queue 1"
    ann.local("shell", "sh", "-c", f"for n in $(seq 40); do condor_submit {parallel}; done", cwd=ann.folder)
    wait_for("two of them", lambda: sum(job["tasks"]["succeeded"] for job in ann.jobs().values()) >= 2)
    bob("run", "true")
    assert sum(job["tasks"]["waiting"] for job in ann.jobs().values()) > 20


def test_memory_and_a_weight_count_towards_whose_turn_it_is(desks):
    ann, bob = desks

    def first_of_two():
        """Who gets the one CPU that comes free, while both wait."""
        others = carl.submit("--cpus", "3", "sleep", "600")
        blocker = carl.submit("sleep", "600")
        carl.wait_for(others, "running"), carl.wait_for(blocker, "running")
        jobs = {desk: desk.submit("sleep", "600") for desk in desks}
        wait_for("the reasons", lambda: "used less" in ann("jobs").stdout + bob("jobs").stdout)
        told = {desk.user: desk("jobs").stdout.splitlines()[-1] for desk in desks}
        carl("cancel", blocker)
        (first,) = wait_for("a start", lambda: [desk.user for desk in desks if count(desk, jobs[desk], "running")])
        for desk, job in (*jobs.items(), (carl, others)):
            desk("cancel", job)
        return first, told

    ann.local("user", "add", "carl:1503")
    carl = type(ann)(ann.local, ann.folder, "carl")
    # Each has one CPU for the same time, but ann also three quarters of the memory.
    both = ann.submit("--memory", "3G", "sleep", "30"), bob.submit("sleep", "30")
    ann("wait", both[0]), bob("wait", both[1])
    first, told = first_of_two()
    assert first == "bob" and told["bob"].endswith("waits its turn behind the running jobs of carl")
    assert told["ann"].endswith(
        "the running jobs of carl and the waiting jobs of bob, who has used less of the pool lately"
    )
    ann.local("user", "limit", "ann", "--weight", "10")
    assert first_of_two()[0] == "ann"


def test_jobs_that_fail_as_they_start_block_no_slot(desks):
    ann, bob = desks
    ann("run", "--cpus", "4", "sleep", "60")  # so that it will be bob's turn for a while
    broken = "executable=/nowhere transfer_executable=false -queue 300"
    bob.local("shell", "--user", "bob", "condor_submit", *broken.split(), cwd=bob.folder)
    wait_for("the first holds", lambda: bob.local.status()["jobs"]["held"])
    ann("run", "true")
    assert bob.local.status()["jobs"]["held"] < 24


def test_a_cap_acts_as_running_jobs_end_and_outlives_a_restart(desks):
    ann, bob = desks
    local = ann.local
    job = stream(ann, script=COUNTED.format(2))
    assert max(counts(ann)) == 4
    local("user", "limit", "ann", "--cpus", "2", "--weight", "3")

    def most_from_now_on():
        seen = len(counts(ann)) + 4  # those may have been matched before
        wait_for("more tasks", lambda: len(counts(ann)) > seen + 10)
        return max(counts(ann)[seen:])

    assert most_from_now_on() == 2
    assert "since ann may use 2 CPUs at once" in wait_for(
        "a full cap", lambda: "own jobs" in (s := ann("jobs").stdout) and s
    )
    assert "Limits for ann: 2 CPUs, weight 3" in local("status").stdout
    assert "more than the 2 CPUs that ann may use" in ann("run", "--cpus", "3", "true", status=125).stderr
    assert bob("run", "--cpus", "2", "echo", "his").stdout == "his\n"
    edit = local("shell", "condor_qedit", job, "ConcurrencyLimits", '"none"', check=False)
    assert edit.returncode and local("shell", "condor_qedit", job, "Note", '"mine"')

    local("down")
    for stale in ann.folder.glob("on.*"):
        stale.unlink()
    local("up")
    assert most_from_now_on() == 2
    local("user", "limit", "ann", "--cpus", "none", "--weight", "none")
    wait_for("the whole pool", lambda: count(ann, job, "running") == 4)
    factors = Container(f"{local.name}-head", "head").sh("condor_userprio -allusers -af 'round(PriorityFactor)'")
    assert set(factors.split()) == {"1000"} and "Limits" not in local("status").stdout


def test_a_cap_counts_running_jobs_and_every_node_of_a_parallel_one(desks):
    ann, _ = desks
    submit = ann.local.submit
    running = submit.script("until [ -e /tmp/go ]; do sleep 0.3; done", queue="queue 2").wait_for_start(2)
    ann.local("user", "limit", "ann", "--cpus", "3")
    parallel = submit.script("true", "universe = parallel\nmachine_count = 2")
    too_wide = submit.script("true", "universe = parallel\nmachine_count = 4")
    assert submit.script("echo one").output() == "one"
    assert "since ann may use 3 CPUs" in submit.doctor(parallel.id) and parallel.each("JobStatus") == [IDLE]
    assert running.each("JobStatus") == [RUNNING] * 2
    Container(f"{ann.local.name}-worker-1", "worker").sh("touch /tmp/go")
    parallel.wait()
    assert "asks for more than the 3 CPUs" in submit.doctor(too_wide.id)


def test_the_longest_run_time_holds_new_starts_and_spares_running_jobs(desks):
    ann, _ = desks
    earlier = ann.submit("sh", "-c", GO)
    ann.wait_for(earlier, "running")
    earlier_parallel = ann.local.submit.script("sleep 600", "universe = parallel\nmachine_count = 1").wait_for_start()
    before = ann.local.ids()
    ann.local("up", "--max-time", "5s")
    assert ann.local.ids() == before and "A job may run for 5s" in ann.local("status").stdout
    assert "more than the pool's longest run time, 5s" in ann("run", "--time", "1h", "true", status=125).stderr
    from_a_file = ann.local.submit.script("sleep 600")
    parallel = ann.local.submit.script("sleep 600", "universe = parallel\nmachine_count = 1")
    assert "reached the pool's longest run time" in ann("run", "sleep", "600", status=125).stderr
    assert "longest run time" in from_a_file.hold_reason() and "longest run time" in parallel.hold_reason()
    assert ann("run", "echo", "short").stdout == "short\n" and count(ann, earlier, "running") == 1
    assert earlier_parallel.each("JobStatus") == [RUNNING]
    ann.local("up", "--max-time", "none")
    assert ann("run", "sleep", "15") and from_a_file.each("JobStatus") == [HELD]


def test_a_job_is_charged_to_its_owner_and_keeps_its_own_concurrency_limits(site_of_its_own, tmp_path):
    local = site_of_its_own.local
    (tmp_path / "site.conf").write_text("LICENCE_LIMIT = 1\n")
    local("up", "--config", tmp_path / "site.conf")
    asked = {
        "accounting_group_user = bob": "ann",
        "accounting_group = fresh": "ann",
        "nice_user = true": "nice-user.ann",
    }
    for line, charged in asked.items():
        assert local.submit.script("true", f"hold = true\n{line}").each("AccountingGroup") == [charged]
    ann = site_of_its_own.desk("ann")
    ann.write("job.sh", f"#!/bin/sh\n{COUNTED.format(1)}\n")
    line = "condor_submit executable=job.sh concurrency_limits=licence log=log -queue 5; condor_wait log"
    local("shell", "sh", "-c", line, cwd=ann.folder)
    assert counts(ann) == [1] * 5
