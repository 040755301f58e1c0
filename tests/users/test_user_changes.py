"""Users who come and go while jobs run."""

import pytest

from tests.support.nodes import HELD, NODE, RUNNING, UNTIL_GO
from tests.support.shell import wait_for


def sleep_as(submit, user):
    command = ("condor_submit", "-terse", "executable=/bin/sleep", "arguments=999", "-queue", "1")
    job = submit.run(NODE, "shell", "--user", user, *command, check=True).stdout.split()[0]
    wait_for(f"{user}'s job", lambda: submit.sh(f"condor_q {job} -af 'JobCurrentStartExecutingDate > 0'") == "true")
    return job


def hold_reason(submit, job):
    return wait_for("the hold", lambda: submit.sh(f"condor_q {job} -constraint 'JobStatus == {HELD}' -af HoldReason"))


def test_a_list_of_users_is_followed_with_no_restart(pool):
    pool.base, listing = "musl", pool.file("users", "\ufeffalice\r\n")
    pool.start("submit", env={"SUBMIT_USER_FILE": "/users"}, options=[f"--volume={listing}:/users:ro"])
    submit = pool.up(1)["submit"]
    parallel = submit.script(UNTIL_GO, "universe = parallel\nmachine_count = 1").wait_for_start()

    listing.write_text("alice\nbob:1600\n")
    submit.wait_for_log("the users are now: alice, bob")
    assert submit.run(NODE, "shell", "--user", "bob", "condor_status", "-af", "Machine").stdout.startswith("worker1")
    job = sleep_as(submit, "bob")
    listing.write_text("alice, jane@example.org")
    submit.wait_for_log("/users=.* is not an account name")
    listing.write_text("alice")
    assert "bob is no longer one of the submit node's users" in hold_reason(submit, job)
    assert "there is no user 'bob'" in submit.run(NODE, "shell", "--user", "bob", "true").stderr

    pool["worker1"].sh("touch /tmp/go")
    assert parallel.output() == "worker1" and parallel.hosts() == ["worker1"]


@pytest.mark.outages
def test_the_jobs_of_a_user_who_is_gone_at_a_restart_are_held_until_they_are_back(pool):
    def submit_with(users):
        if "submit" in pool.nodes:
            pool["submit"].stop()
        return pool.start("submit", env={"SUBMIT_USER": users}, options=[pool.volume("queue")])

    pool.base = "musl"
    submit_with("alice,bob")
    job = sleep_as(pool.up(2)["submit"], "bob")
    submit = submit_with("alice").wait_until_ready()
    assert "bob is no longer one of the submit node's users" in hold_reason(submit, job)
    assert submit.script("echo fine").output() == "fine"
    submit = submit_with("alice,bob").wait_until_ready()
    submit.sh(f"condor_release {job}")
    wait_for(
        "it to run again", lambda: submit.sh(f"condor_q {job} -af 'NumJobMatches > 1' JobStatus") == f"true {RUNNING}"
    )
