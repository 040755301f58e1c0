"""Each diagnosis, with the fault caused for real. test_authentication.py and test_gpus.py have the rest."""

from tests.support.nodes import HELD, RUNNING
from tests.support.shell import wait_for

PARALLEL = "universe = parallel\nmachine_count = 2\nrequest_cpus = 2\n"


def test_jobs_that_cannot_run(pool):
    submit = pool.up(0)["submit"]
    assert "the pool has no workers" in submit.doctor() and "no workers" in pool["head"].doctor()
    pool.start("worker", "worker1", env={"MEMORY": "1Gi"}).wait_until_ready()

    # A job that only waits its turn is no fault.
    busy = submit.script("sleep 300", "request_cpus = 2", queue="queue 2").wait_for_start()
    assert RUNNING in busy.each("JobStatus")
    assert [node.doctor() for node in pool.nodes.values()] == ["No problems found."] * 3

    def says(description, pattern):
        job = submit.script("true", description)
        assert submit.diagnosis(pattern).startswith(f"Problem: job {job.id}.0 ")
        assert pool["head"].diagnosis(pattern)
        job.remove()

    says("request_memory = 3G", "fits no slot: it requests 1 CPUs, 3072 MiB .* largest slot has 2 CPUs, 1024 MiB")
    says("request_gpus = 1", "requests .* 1 GPUs, but .* 0 GPUs")
    says('requirements = OS_Image == "other"', "fits no slot: its requirements")
    says(PARALLEL, "needs 2 nodes, but there are too few workers: they hold 1")
    pool.start("worker", "worker2", env={"DEDICATED_SCHEDULER": "Elsewhere"}).wait_until_ready()
    says(PARALLEL, r"name another scheduler \(elsewhere\). Set DEDICATED_SCHEDULER=submit")
    busy.remove()
    held = submit.script("true", "transfer_output_files = never-written").wait_for_status(HELD)
    assert "is held: " in submit.diagnosis("never-written")
    held.remove()
    assert submit.diagnosis("No problems found.")


def test_nodes_that_share_a_name(pool):
    pool.up(1)
    pool.start("submit", "second", env={"SUBMIT_NAME": "second"}).wait_until_ready()
    assert pool["second"].script("echo shared").output() == "shared"
    assert sorted(pool["second"].as_user("condor_status -schedd -af Name").split()) == ["second@", "submit@"]
    assert pool["head"].doctor() == "No problems found."

    pool.start("submit", "twin")
    assert "two submit nodes have one name, submit" in pool["head"].diagnosis("one name")
    one, other = pool["worker1"], pool.start("worker", "namesake", options=["--hostname=worker1"])

    def hides(shown, hidden):
        return f"the worker at {shown.address} has this one's host name" in hidden.doctor()

    wait_for("either to be hidden", lambda: hides(one, other) or hides(other, one))  # the head shows the latest
