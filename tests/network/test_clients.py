"""Submitting from outside, with PyPI's bindings and a token."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from entrypoint.security import keys
from tests.support import outsiders
from tests.support.nodes import HELD, IDLE, NODE
from tests.support.outsiders import COUNTED, EXAMPLE, Laptop
from tests.support.pools import NON_ROOT, Pool
from tests.support.shell import wait_for

LOOK = "print('read' * isinstance(schedd.query(), list))"
HELD_JOB = "schedd.submit(htcondor2.Submit(executable='/bin/true', **{}), spool=True).cluster()"


@pytest.fixture(scope="module")
def site():
    users = "alice:1500,bob:1501,carol:1502,dave:1503"
    with Pool("musl", {"SUBMIT_USER": users, "SHARED_DIRS": "/data", "_CONDOR_GROUP_NAMES": "physics"}) as pool:
        pool.shares = [f"--volume={pool.owned_folder('data', 1500, 0o777)}:/data"]
        pool.laptop = Laptop(outsiders.open_pool(pool, shares=pool.shares), options=pool.shares)
        yield pool


def client(site, user, *more):
    return site.laptop.holding(site.laptop.token(user, *more))


def is_refused(python):
    return python(LOOK).startswith("refused") and python(f"print({HELD_JOB.format({})})").startswith("refused")


def test_a_good_token_runs_a_job_beside_an_expired_a_revoked_and_another_users(site):
    submit, brief = site["submit"], site.laptop.token("alice", "--lifetime", "1")
    alice, bob = client(site, "alice"), client(site, "bob")
    reach = f"import socket; socket.create_connection(('{submit.address}', 9618), 1)"
    assert alice(reach).startswith("refused")
    assert alice(EXAMPLE) == COUNTED.format("alice")

    job = alice(f"print({HELD_JOB.format({})})")
    remove = f"print(schedd.act(htcondor2.JobAction.Remove, 'ClusterId == {job}')['TotalSuccess'])"
    assert bob(remove) != "1" and bob(f"schedd.retrieve('ClusterId == {job}'); open('count.txt')").startswith("refused")
    assert bob(f"schedd.edit('ClusterId == {job}', 'Cmd', '\"x\"')").startswith("refused")
    assert alice(remove) == "1"
    assert is_refused(site.laptop.holding(brief))

    assert bob(LOOK) == "read"
    submit.sh("condorbox-node revoke bob")
    assert is_refused(bob) and alice(LOOK) == "read"
    assert submit.sh("condorbox-node shell --user bob condor_q -totals")


@pytest.mark.daily
def test_a_token_is_for_a_user_and_administers_nothing(site):
    submit = site["submit"]
    for name in ("root", "condor", "nobody", "slot1", "alice@users.pool.internal", 'a" || true || "'):
        for command in ("token", "revoke"):
            refusal = submit.run(NODE, command, name)
            assert (refusal.returncode, refusal.stdout, refusal.stderr.count("\n")) == (1, "", 1)
    assert "only root" in submit.run(NODE, "token", "bob", user="alice").stderr
    assert "is not a time" in submit.run(NODE, "token", "alice", "--lifetime=forever").stderr
    claims = keys.claims(token := site.laptop.token("alice", "--lifetime=2d").strip())
    assert 0 < claims.expires - int(submit.sh("date +%s")) <= 2 * 86400

    alice = site.laptop.holding(token)
    ping = "print(htcondor2.ping(htcondor2.Collector().locate(htcondor2.DaemonType.Schedd), '{}')['MyRemoteUserName'])"
    assert alice(ping.format("WRITE")) == "alice@users.pool.internal"
    for level in ("ADMINISTRATOR", "DAEMON", "NEGOTIATOR", "CONFIG"):
        assert alice(ping.format(level)).startswith("refused")
    # Each user has these in their home, where a job could fetch them.
    assert is_refused(site.laptop.holding(submit.sh("cat ~alice/.condor/tokens.d/*")))
    assert token not in "".join(node.logs() for node in site.nodes.values())


@pytest.mark.daily
def test_a_job_is_charged_to_the_tokens_user(site):
    alice = client(site, "alice")

    def charged(**description):
        return alice(
            f"print(schedd.query('ClusterId == %d' % {HELD_JOB.format(description)})[0].get('AccountingGroup'))"
        )

    assert charged() == "None"
    assert charged(accounting_group="physics") == "physics.alice"
    assert charged(accounting_group="physics", accounting_group_user="bob") == "physics.alice"
    assert charged(accounting_group_user="bob") == charged(**{"MY.AccountingGroup": 'strcat("b", "ob")'}) == "alice"
    assert charged(**{"MY.AccountingGroup": "Later"}) == charged(accounting_group="unknown") == "alice"
    edit = f"print(schedd.edit('ClusterId == %d' % {HELD_JOB.format({})}, '%s', '\"bob\"'))"
    assert alice(edit.replace("%s", "Note")) == "1"
    assert alice(edit.replace("%s", "AccountingGroup")).startswith("refused")

    spooled = "r = schedd.submit(htcondor2.Submit(shell='true', requirements='false'), count=4, spool=True)"
    submit, job = site["submit"], alice(f"{spooled}; schedd.spool(r); print(r.cluster())")
    for process, name in enumerate(("physics.alice", "visitors", "bob", "physics.bob")):
        submit.sh(f"condor_qedit {job}.{process} AccountingGroup '\"{name}\"'")
    wait_for("two holds", lambda: submit.sh(f"condor_q {job} -af HoldReason").count("names someone other") == 2, 60)
    assert submit.sh(f"condor_q {job} -af JobStatus").split() == [IDLE, IDLE, HELD, HELD]
    submit.sh("condor_rm alice")


@pytest.mark.daily
def test_a_submit_that_cannot_work_from_there_says_why(site):
    alice = client(site, "alice")
    plain = "print(schedd.submit(htcondor2.Submit(shell='id -un >who')).num_procs())"
    assert "schedd.submit(job, spool=True)" in alice(plain)
    for name, value in (("should_transfer_files", "NO"), ("max_materialize", "1")):
        assert name in alice(HELD_JOB.format({name: value}))
    assert "condorbox shell" in alice(HELD_JOB.format({"MY.InteractiveJob": "true"}))
    # A folder that the client shares with the pool needs no spooling.
    assert alice(plain, cwd="/data") == "1"
    wait_for("its file", lambda: site["submit"].sh("cat /data/who", check=False) == "alice")
    ad = f"ad = schedd.query('ClusterId == %d' % {HELD_JOB.format({})})[0]"
    assert alice(f"{ad}; print(ad.eval('JobLeaseDuration'), ad['TransformOnEvict'])") == "480 MemoryNeeded"


@pytest.mark.daily
def test_the_long_term_release_of_the_bindings_works_too(site):
    old = Laptop(site, "==24.0.*")
    # Its submit() fails, on any pool, unless the queue statement has two characters.
    example = EXAMPLE.replace("schedd = ", "job.setQArgs('01')\nschedd = ")
    assert old.holding(old.token("alice"))(example).endswith(COUNTED.format("alice"))


@pytest.mark.outages
def test_revoking_ends_open_sessions_and_transfers_and_outlives_a_restart(site):
    submit, carol, dave = site["submit"], client(site, "carol"), client(site, "dave")
    # One process that keeps its session, and one whose upload never ends.
    keep_looking = """
        import os, time
        schedd.query(); open("/data/looks-" + str(os.getpid()), "w")
        while not os.path.exists("/data/stop"):
            schedd.query(); time.sleep(0.2)
        print("undisturbed")
        """
    upload = """
        import os, signal, subprocess
        open("big", "w").truncate(2**36)
        job = htcondor2.Submit(executable="/bin/true", transfer_input_files="big", request_disk="1M")
        throttle = "while kill -STOP {0}; do sleep 1; kill -CONT {0}; sleep 0.01; done".format(os.getpid())
        result = schedd.submit(job, spool=True)
        subprocess.Popen(["sh", "-c", throttle], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        schedd.spool(result)
        """
    with ThreadPoolExecutor() as threads:
        runs = [threads.submit(*each) for each in ((carol, keep_looking), (carol, upload), (dave, keep_looking))]
        under_way = "ls /data/looks-*; find /var/lib/htcondor/spool -name big -size +0"
        wait_for("all three", lambda: len(submit.sh(under_way, check=False).split()) == 3)
        submit.sh("condorbox-node revoke carol")
        assert [run.result(30)[:7] for run in runs[:2]] == ["refused"] * 2
        submit.sh("touch /data/stop")
        assert runs[2].result() == "undisturbed"

    fresh = client(site, "carol")
    site.remove("submit")
    outsiders.start_submit(site, site.shares, SUBMIT_USER="alice:1500,bob:1501,carol:1502").wait_until_ready()
    assert fresh(LOOK) == "read" and is_refused(carol)
    assert is_refused(dave)  # who has lost the account


@pytest.mark.daily
def test_no_token_is_made_for_the_daemons_account(pool):
    submit = pool.start("submit", base="musl", options=NON_ROOT)
    submit.wait_for_log("starting submit")
    assert "the daemons' account, which gets no token" in submit.run(NODE, "token", "user1").stderr
