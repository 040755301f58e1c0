"""Who may do what. Each refusal stands beside the same act by someone who may."""

import shlex

import pytest

from entrypoint.security import credentials, keys
from tests.support.nodes import RUNNING
from tests.support.pools import Pool
from tests.support.shell import docker, run, wait_for

SECRETS = "/run/secrets/poolpasswd /run/secrets/condor/daemon.tokens /var/lib/htcondor/run/tokens/condorbox"
AD = 'MyType = "{kind}"\nName = "{name}"\nMachine = "{name}"\nMyAddress = "<127.0.0.1:9>"\n'
SUBMIT = "condor_submit -terse executable=/bin/true hold=true -queue 1"


@pytest.fixture(scope="module")
def site():
    """Role credentials on every node, beside a password that all could read were the way not closed."""
    with Pool() as pool:
        readable = [f"--volume={pool.password_file}:/run/secrets/poolpasswd:ro"]
        pool.up(
            1,
            role_credentials=True,
            options=readable,
            env={"SUBMIT_USER": "alice, bob", "NUM_CPUS": "70", "MEMORY": "64Gi"},
        )
        pool.start("submit", "holder", env={"SUBMIT_NAME": "holder"}).wait_until_ready()
        yield pool


@pytest.fixture(scope="module")
def stranger(site):
    return stranger_in(site)


def stranger_in(pool):
    knobs = {"_CONDOR_CONDOR_HOST": "head", "_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS": "FS,CLAIMTOBE,ANONYMOUS"}
    return pool.start("submit", "stranger", secret="", env=knobs, command=["sleep", "infinity"])


def works(node, script, user=None):
    return node.run("sh", "-ec", script, user=user).returncode == 0


def allowed(node, target, daemon, level, user=None):
    address = target.sh(f"head -n 1 /var/lib/htcondor/run/daemons/{daemon}.address")
    return works(node, f"condor_ping -address {shlex.quote(address)} {level}", user)


def advertises(node, head, command, kind):
    name = f"{kind}-from-{node.name}".lower()
    node.run("sh", "-c", f"cat >/tmp/ad; condor_advertise {command} /tmp/ad", input=AD.format(kind=kind, name=name))
    listed = name in head.sh("condor_status -any -af Name").split()
    head.sh(
        f"cat >/tmp/ad; condor_advertise {command.replace('UPDATE', 'INVALIDATE')}S /tmp/ad",
        input=f'MyType = "Query"\nTargetType = "{kind}"\nRequirements = Name == "{name}"\n',
    )
    return listed


def test_a_stranger_may_do_nothing(site, stranger):
    assert works(site["submit"], "condor_status", "alice") and not works(stranger, "condor_status")
    assert works(site["submit"], "condor_q -name submit@", "alice") and not works(stranger, "condor_q -name submit@")
    for node, daemon, level in [
        ("submit", "schedd", "READ"),
        ("submit", "schedd", "WRITE"),
        ("head", "collector", "ADVERTISE_STARTD"),
        ("head", "master", "ADMINISTRATOR"),
        ("worker1", "startd", "DAEMON"),
    ]:
        assert allowed(site[node], site[node], daemon, level)
        assert not allowed(stranger, site[node], daemon, level)


def test_with_password_alone_a_stranger_may_list_slots(pool):
    pool.up(1, env={"POOL_AUTH": "password"})
    stranger = stranger_in(pool)
    assert stranger.workers() == ["worker1"]
    assert works(pool["worker1"], "condor_q -name submit@ -allusers") and not works(
        stranger, "condor_q -name submit@ -allusers"
    )
    assert not allowed(stranger, pool["submit"], "schedd", "WRITE")
    assert not allowed(stranger, pool["head"], "master", "ADMINISTRATOR")
    assert not advertises(stranger, pool["head"], "UPDATE_STARTD_AD", "Machine")


def test_each_role_advertises_only_its_own_kind(site):
    head, submit, worker = site["head"], site["submit"], site["worker1"]
    assert advertises(worker, head, "UPDATE_STARTD_AD", "Machine")
    assert not advertises(submit, head, "UPDATE_STARTD_AD", "Machine")
    assert advertises(submit, head, "UPDATE_SCHEDD_AD", "Scheduler")
    assert not advertises(worker, head, "UPDATE_SCHEDD_AD", "Scheduler")


def test_a_worker_may_not_submit_or_read_the_queue(site):
    assert works(site["submit"], f"cd; {SUBMIT}; condor_rm alice", "alice")
    assert not allowed(site["worker1"], site["submit"], "schedd", "WRITE")
    assert not works(site["worker1"], "condor_q -name submit@ -allusers")
    assert works(site["head"], "condor_q -name submit@ -allusers")


def test_only_the_password_administers_other_nodes(site):
    for target in ("head", "submit", "worker1"):
        command = f"condor_reconfig -constraint 'Machine == \"{target}\"' 2>&1 | grep '^Sent'"
        assert works(site["head"], command) and works(site["holder"], command)
        for node in {"submit", "worker1"} - {target}:
            assert not allowed(site[node], site[target], "master", "ADMINISTRATOR")
    assert allowed(site["holder"], site["head"], "master", "ADMINISTRATOR")
    assert allowed(site["submit"], site["worker1"], "startd", "DAEMON")


def test_a_roles_key_signs_nothing_that_other_roles_or_admin_commands_accept(site, stranger):
    def as_holder_of(role, target, daemon, level):
        token = keys.sign(*credentials.role_key(site.password.encode(), role), "pool.internal", "condor@password")
        stranger.sh("mkdir -p /tmp/tokens; umask 077; cat >/tmp/tokens/token", input=token + "\n")
        address = shlex.quote(site[target].sh(f"head -n 1 /var/lib/htcondor/run/daemons/{daemon}.address"))
        knobs = "_CONDOR_SEC_TOKEN_DIRECTORY=/tmp/tokens _CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=IDTOKENS"
        return works(stranger, f"{knobs} condor_ping -address {address} {level}")

    assert as_holder_of("head", "head", "master", "ADMINISTRATOR")
    assert as_holder_of("worker", "worker1", "startd", "DAEMON")
    assert not as_holder_of("worker", "worker1", "master", "ADMINISTRATOR")
    assert not as_holder_of("worker", "submit", "schedd", "READ")
    assert not as_holder_of("worker", "head", "collector", "READ")
    assert not as_holder_of("submit", "head", "collector", "READ")


def test_users_are_kept_apart(site):
    submit = site["submit"]
    job = submit.sh(f"cd ~alice; echo private >notes; {SUBMIT}", user="alice").split()[0]
    for command in (f"condor_qedit {job} Note 1", f"condor_prio -p 3 {job}", "cat ~alice/notes", f"condor_rm {job}"):
        before = submit.sh(f"condor_q {job} -af Note JobPrio JobStatus")
        assert "private" not in submit.run("sh", "-c", command, user="bob").stdout
        assert submit.sh(f"condor_q {job} -af Note JobPrio JobStatus") == before
        done = submit.run("sh", "-c", command, user="alice", check=True)
        assert "private" in done.stdout or submit.sh(f"condor_q {job} -af Note JobPrio JobStatus") != before


def test_a_user_may_not_administer_or_read_a_secret(site):
    submit = site["submit"]
    assert allowed(submit, submit, "schedd", "ADMINISTRATOR") and allowed(submit, submit, "schedd", "WRITE", "alice")
    for node, daemon in (("submit", "schedd"), ("head", "master"), ("worker1", "startd")):
        assert not allowed(submit, site[node], daemon, "ADMINISTRATOR", "alice")
    assert not allowed(submit, site["head"], "collector", "ADVERTISE_SCHEDD", "alice")
    for path in submit.sh(f"echo {SECRETS} /var/lib/htcondor/run/keys/*").split():
        assert works(submit, f"cat {path}") and not works(submit, f"cat {path}", "alice")


def test_a_job_reads_its_own_sandbox_and_nothing_else(site):
    submit, worker = site["submit"], site["worker1"]
    neighbour = submit.script("echo mine >$HOME/data; sleep 300").wait_for_start()
    data = wait_for("its file", lambda: worker.sh("find /var/lib/htcondor/execute -name data"))
    forbidden = f"{data} {SECRETS} " + worker.sh("echo /var/lib/htcondor/run/keys/* /var/lib/htcondor/log/StarterLog")
    assert works(worker, f"cat {forbidden}")
    spy = submit.script(f"echo own >file; for path in file {forbidden}; do cat $path 2>/dev/null || echo no; done")
    assert spy.output().split() == ["own"] + ["no"] * len(forbidden.split())
    neighbour.remove()


def test_every_running_job_has_its_own_account_and_leaves_nothing(site):
    submit, worker = site["submit"], site["worker1"]
    jobs = submit.script("setsid nohup sleep 999 >/dev/null 2>&1 & sleep 300", "request_disk = 1M", queue="queue 70")

    def strays():
        return worker.sh(
            "ps -eo uid,args | awk '$2 == \"sleep\" && $3 == 999 {print $1}'".replace("ps ", "/bin/ps ")
        ).split()

    # Ten at a time: all 70 take as long as the worker's share of a busy machine makes them.
    for count in range(10, 71, 10):
        wait_for(f"{count} to start", lambda count=count: len(strays()) >= count)
    jobs.wait_for_status(*[RUNNING] * 70)
    assert len(strays()) == len(set(strays())) == 70
    jobs.remove()
    for count in range(60, -1, -10):
        wait_for(f"all but {count} to go", lambda count=count: len(strays()) <= count)
    assert submit.script("setsid nohup sleep 999 >/dev/null 2>&1 & echo left").output() == "left"
    wait_for("the process to go", lambda: not strays(), timeout=20)


def test_no_secret_is_in_images_logs_arguments_or_environments(site, tmp_path):
    password = site.password.encode()
    needles = [site.password, *(credentials.role_key(password, role)[1].decode() for role in credentials.GRANTS)]
    nodes = [site[name] for name in ("head", "submit", "worker1", "holder")]
    for node in nodes:
        needles += [token.rpartition(".")[2] for token in node.sh("cat /var/lib/htcondor/run/tokens/*").split()]
    patterns = site.file("patterns", "\n".join(needles))

    def leaks(text):
        return [needle for needle in needles if needle in text]

    assert leaks(site["worker1"].sh("cat /run/secrets/condor/daemon.tokens"))
    assert not leaks(site["submit"].script("env; cat .job.ad .machine.ad").output())
    for node in nodes:
        assert not leaks(node.logs() + str(node.inspect()))
        assert not leaks(node.sh("cat /var/lib/htcondor/log/* /proc/[0-9]*/cmdline /proc/[0-9]*/environ", check=False))
    # Even an image made from a running node: its root file system holds none.
    docker("export", f"--output={tmp_path / 'root.tar'}", site["holder"].container)
    assert run("grep", "-cFaf", patterns, tmp_path / "root.tar", check=False).stdout == "0\n"


def test_a_readable_secret_that_cannot_be_hidden_stops_the_start(pool):
    exposed = pool.start("worker", "exposed", options=["--read-only"])
    assert exposed.exit_code() == 1
    assert "could read /run/secrets/poolpasswd" in exposed.logs()
    pool.start("head", options=["--read-only"])
    private = pool.mount("/run/secrets/poolpasswd", pool.password, mode=0o600)
    pool.start("worker", "private", secret=private, options=["--read-only"]).wait_until_ready()
