"""Homes that the submit node and the workers share."""

import pytest

from tests.support.nodes import IDLE, NODE
from tests.support.pools import Pool
from tests.support.sharing import WHOAMI, Visitor

daily = pytest.mark.daily
HOMES = "/var/lib/htcondor/home"
SHARING = {"SHARED_HOMES": "yes"}
FACTS = "-name .condor -prune -o -type f -exec stat -c '%n %u %a %s %Y %h' {} + -o -type l -print"
LISTING = f"cd {HOMES}; find alice bob {FACTS} | sort | md5sum"


def homes(pool):
    return pool.volume("homes", HOMES)


def both_volumes(pool):
    return [pool.volume("state"), homes(pool), pool.volume("state", "/var/lib/htcondor-volume")]


@pytest.fixture(scope="module")
def site():
    with Pool("musl", env={"SHARED_DIRS": "/work"}) as pool:
        pool.work, pool.users = pool.owned_folder("work", 1201), pool.file("users", "alice:1201,bob")
        share, listing = f"--volume={pool.work}:/work", f"--volume={pool.users}:/users:ro"
        pool.start("submit", env=SHARING | {"SUBMIT_USER_FILE": "/users"}, options=[share, listing, homes(pool)])
        pool.start("worker", "own", env=SHARING, options=[share, homes(pool)])
        pool.start("head")
        yield pool.wait()


@pytest.fixture
def alice(site):
    return Visitor(site["submit"], "alice", 1201, site.work, "/work")


def test_the_home_is_one_folder_in_a_shell_and_in_every_job(site, alice):
    submit = site["submit"]
    submit.as_user("echo from the shell >.bashrc")
    body = "cat ~/.bashrc; mkdir -p ${XDG_CACHE_HOME:-~/.cache}; echo 42 >~/.cache/$1; ls ~bob 2>&1; " + WHOAMI
    jobs = {"shared": alice.script(body, "arguments = shared"), "home": submit.script(body, "arguments = home")}
    jobs["in-place"] = submit.script(body, "arguments = in-place\nshould_transfer_files = NO")
    for name, job in jobs.items():
        said, refusal, who = job.output().splitlines()
        assert (said, job.read(f"~/.cache/{name}")) == ("from the shell", "42") and "Permission denied" in refusal
        assert who.startswith(f"1201:1201 alice alice {HOMES}/alice {HOMES}/alice /")
        assert who.endswith(job.folder) == (name != "home")


def test_a_new_users_first_job_has_their_home(site):
    site.users.write_text("alice:1201,bob,carol")
    site["submit"].wait_for_log("the users are now: alice, bob, carol")
    job = "condor_submit executable=/bin/touch arguments=$HOME/first log=log -queue 1; condor_wait -wait 90 log; ls"
    assert "first" in site["submit"].run(NODE, "shell", "--user", "carol", "sh", "-ec", job).stdout.split()


@daily
def test_a_worker_without_these_homes_runs_a_job_in_a_sandbox(site, alice):
    submit, there = site["submit"], 'requirements = Machine == "other"'
    in_place = submit.script("true", f"{there}\nshould_transfer_files = NO")
    site.start("worker", "other", env=SHARING | {"SHARED_DIRS": None}, options=[site.volume("other-homes", HOMES)])
    job = submit.script(f"id -un; echo 42 >~/result; ls {HOMES}", there)
    assert job.output().startswith("slot1_") and "alice" not in job.read() and job.read("result") == "42"
    assert in_place.each("JobStatus") == [IDLE]
    in_place.remove()
    site["other"].stop()
    site.remove("other")


@daily
def test_the_home_of_a_user_who_has_left_does_not_go_to_the_next_with_their_uid(pool):
    def as_only_user(user, script):
        node = pool.start("mini", base="musl", env={"SUBMIT_USER": user}, options=[pool.volume("state")])
        said = node.wait_until_ready().as_user(script, check=False)
        pool.remove("mini")
        return said

    read = f"cat {HOMES}/alice/notes 2>&1"
    assert as_only_user("alice:1201", f"echo mine >notes; {read}") == "mine"
    assert "Permission denied" in as_only_user("carol:1201", read)
    assert as_only_user("alice:1300", f"echo too >>notes; {read}") == "mine\ntoo"


@daily
@pytest.mark.parametrize("moment", ["copying", "renaming"])
def test_a_move_that_is_killed_half_way_loses_nothing(pool, moment):
    pool.base, pool.env = "musl", {"SUBMIT_USER": "alice,bob"}
    before = pool.start("submit", options=[pool.volume("state")])
    before.wait_for_log("starting submit")
    before.as_user("mkdir many; cd many; seq 30000 | xargs touch; echo mine >a; ln a b; ln -s a c; chmod 640 a")
    stored = before.sh(LISTING)
    pool.remove("submit")

    # The first moment is inside the copy. The second is after the format has risen, before the old homes have gone.
    sign = {"copying": f"[ -e {HOMES}/.moving-submit/alice/many ]", "renaming": f"[ -e {HOMES}/alice ]"}[moment]
    script = f"{NODE} submit & until {sign}; do :; done; kill -9 -1; ls -A {HOMES}"
    how = {"env": SHARING, "options": both_volumes(pool)}
    killed = pool.start("submit", command=["/opt/htcondor/libexec/sh", "-c", script], **how)
    assert killed.exit_code() == 0 and ".moving-submit" in killed.logs()
    pool.remove("submit")

    after = pool.start("submit", **how)
    after.wait_for_log("starting submit")
    assert after.sh(LISTING) == stored and after.sh("cat /var/lib/htcondor/format") == "2"
    assert after.sh(f"ls -A {HOMES} /var/lib/htcondor-volume/home | grep -v /").split() == [".id", "alice", "bob"]
    pool.remove("submit")

    without = pool.start("submit", options=[pool.volume("state")])
    assert without.exit_code() == 1 and "the homes have moved to a volume of their own" in without.logs()


@daily
def test_homes_are_never_hidden_or_moved_to_where_they_do_not_fit(pool):
    def refusal(*options):
        node = pool.start("submit", env=SHARING, options=options)
        assert node.exit_code() == 1
        said = node.logs()
        pool.remove("submit")
        return said

    pool.base, (state, shared, again) = "musl", both_volumes(pool)
    first = pool.start("submit", options=[state])
    first.wait_for_log("starting submit")
    first.as_user("head -c 3000000 /dev/zero >big")
    pool.remove("submit")
    assert "needs a volume at" in refusal(state)
    assert "hides the homes that this node had" in refusal(state, shared)
    assert "so they stay where they were" in refusal(state, again, f"--tmpfs={HOMES}:size=1m")
    back = pool.start("submit", options=[state])
    back.wait_for_log("starting submit")
    assert back.as_user("wc -c <big") == "3000000"
