"""A shared folder and the homes on NFS with root_squash. The submit node and the worker are different clients."""

import json
import time

import pytest

from tests.support.engines import Inner
from tests.support.images import image
from tests.support.linux import Linux
from tests.support.nfs import Server
from tests.support.nodes import NODE, RUNNING
from tests.support.pools import Pool
from tests.support.shell import run, wait_for

pytestmark = pytest.mark.nfs
HOMES = "/var/lib/htcondor/home"
PROJECT = 3000  # a group of alice's, and not of bob's
USERS = f"alice:1201:1201:{PROJECT},bob:1202"
WEB = {"WEB_PORT": 8080, "WEB_TLS": "no"}


class Site:
    def __init__(self, pool):
        self.pool, self.linux = pool, Linux(pool)
        self.machine, self.server = self.linux.machine, Server(self.linux.machine)
        self.linux.load(*(image(role, "musl") for role in ("head", "submit", "worker")))
        self.linux.docker("network", "create", "--internal", "pool")

    def options(self, **variables):
        secret = f"--volume={self.pool.password_file}:/run/secrets/poolpasswd:ro"
        return [secret, "--env=CONDOR_HOST=head", *(f"--env={name}={value}" for name, value in variables.items())]

    def start(self, role, *options, **variables):
        place = ["--network=pool", f"--name={role}", f"--hostname={role}", "--no-healthcheck"]
        self.linux.docker("run", "-d", *place, *options, *self.options(**variables), image(role, "musl"))
        return Inner(self.linux, role)

    def list_users(self, users):
        self.machine.sh(f"echo {users} >/srv/users")

    def client(self, folder, target, name):
        return f"--volume={self.server.mount(folder, f'/mnt/{name}/{folder}')}:{target}"

    def rehearse(self, *options, **variables):
        """Take a submit node through its start."""
        words = ["run", "--rm", "--network=none", *options, *self.options(**variables), image("submit", "musl")]
        return run("docker", "--host", self.linux.host, *words, "check", "submit", check=False)

    def with_homes(self, folder, users, *options):
        mount = self.client(folder, HOMES, time.monotonic_ns())
        return self.rehearse(mount, *options, SHARED_HOMES="yes", SUBMIT_USER=users)


@pytest.fixture(scope="module")
def site():
    with Pool() as pool:
        site = Site(pool)
        site.server.folder("homes", "65534:65534", "777")  # as a provisioner of Kubernetes makes it
        site.server.folder("work")
        site.server.folder("work/alice", "1201:1201", "700")
        site.server.folder("work/project", f"0:{PROJECT}", "2770")
        site.list_users(USERS)

        def node(role, *options, **variables):
            mounts = (site.client("homes", HOMES, role), site.client("work", "/work", role))
            return site.start(role, *mounts, *options, SHARED_HOMES="yes", SHARED_DIRS="/work", **variables)

        site.head = site.start("head")
        site.submit = node("submit", "--volume=/srv/users:/users:ro", SUBMIT_USER_FILE="/users", **WEB)
        site.worker = node("worker", NUM_CPUS=4)
        for each in (site.worker, site.submit):
            each.wait_until_ready()
        yield site


def as_user(site, name, script, **options):
    return site.submit.run(NODE, "shell", "--user", name, "sh", "-ec", script, timeout=300, **options)


def test_each_user_gets_a_private_home_that_their_jobs_have_too(site):
    assert site.submit.as_user("echo mine >notes; condorbox run -- sh -c 'id -un; cat ~/notes'") == "alice\nmine"
    listing = site.machine.sh("cd /srv/nfs/homes; stat -c '%n %u %a' . alice bob alice/.config/dask/*")
    assert listing.splitlines() == [
        *(". 65534 755", "alice 1201 700", "bob 1202 700"),
        "alice/.config/dask/_condorbox.yaml 1201 600",
    ]


@pytest.mark.parametrize("transfer", ["YES transfer_input_files=in", "NO"], ids=["sandbox", "in-place"])
def test_a_submit_file_works_in_a_folder_that_root_cannot_enter(site, transfer):
    lines = f"executable=/bin/cp arguments='in copy' should_transfer_files={transfer}"
    script = f"cd $(mktemp -d /work/alice/XXXXXX); echo 42 >in; job=$(condor_submit -terse {lines} log=log -queue 1)"
    assert site.submit.as_user(f"{script}; test ! -e copy; condorbox wait ${{job%%.*}} >&2; cat copy") == "42"


def test_results_are_there_when_wait_returns(site):
    job = "echo 1 >new; echo 2 >deep/er/new; echo longer >old; echo said"
    script = f"""cd $(mktemp -d /work/alice/XXXXXX); mkdir -p deep/er; echo a >old
        test ! -e new; test ! -e deep/er/new; ls -l old >/dev/null
        job=$(condorbox submit -- sh -c '{job}')
        condorbox wait $job >&2; stat -c %s old; cat new deep/er/new; condorbox output $job"""
    assert site.submit.as_user(script).split() == ["7", "1", "2", "said"]


def test_output_and_results_are_there_when_run_returns(site):
    script = """cd $(mktemp -d /work/alice/XXXXXX); mkdir out; test ! -e out/new
        condorbox run -- sh -c 'echo 1 >out/new; echo said; echo warned >&2' 2>&1; cat out/new"""
    assert sorted(site.submit.as_user(script).split()) == ["1", "said", "warned"]


def test_a_file_that_a_job_overwrote_goes_back_to_the_laptop(site):
    def upload(call):
        code = f"from entrypoint.jobs.uploads.upload import *; print(Upload(Path.cwd()).{call})"
        return f"/opt/htcondor/libexec/python3 -IBc '{code}'"

    job = "executable=/bin/cp arguments='../long a' initialdir=files should_transfer_files=NO log=../log"
    script = f"""cd $(mktemp -d ~/XXXXXX); mkdir files; echo longer >long; touch files/a files/b
        {upload("write_the_list()")}; condor_submit {job} -queue 1; condor_wait log; {upload("changes().entries")}"""
    changes = site.submit.as_user(script).splitlines()[-1]
    assert changes.count("Entry") == 1 and "name='a'" in changes and "size=7" in changes


def test_a_backup_has_the_homes_that_root_cannot_read(site):
    site.submit.as_user("echo mine >thesis; chmod 600 thesis")
    site.submit.sh(f"{NODE} backup >/tmp/backup")
    assert site.submit.sh("tar -xOf /tmp/backup homes/alice/thesis") == "mine"
    assert "1201/1201" in site.submit.sh("tar -tvf /tmp/backup homes/alice/thesis")


def test_a_job_finds_a_file_that_the_job_before_it_missed(site):
    script = """cd $(mktemp -d /work/alice/XXXXXX); mkdir data
        condorbox run -- sh -c 'test ! -e in && test ! -e data/in'
        echo 1 >in; echo 2 >data/in; condorbox run -- cat in data/in"""
    assert site.submit.as_user(script).split() == ["1", "2"]


def test_a_second_group_opens_a_folder_to_its_members_alone(site):
    script = "cd /work/project; touch by-shell; condorbox run -- sh -c 'touch by-job; id -g; stat -c %u:%g by-*'"
    assert as_user(site, "alice", script).stdout.split() == ["1201", *[f"1201:{PROJECT}"] * 2]
    assert "Permission denied" in as_user(site, "bob", "condorbox run -- ls /work/project").stderr


def test_the_web_acts_with_the_same_groups(site):
    def submit(name):
        token, body = (
            site.submit.sh(f"{NODE} token {name}"),
            json.dumps({"command": ["ls"], "folder": "/work/project/in"}),
        )
        headers = (f"--header=Authorization: Bearer {token}", "--header=Content-Type: application/json")
        return site.submit.run("wget", "-qO-", *headers, f"--post-data={body}", "http://127.0.0.1:8080/api/v1/jobs")

    site.submit.as_user("mkdir /work/project/in; touch /work/project/in/seen")
    assert site.submit.as_user(f"condorbox output --follow {json.loads(submit('alice').stdout)['id']}") == "seen"
    assert "400" in submit("bob").stderr


def test_a_change_of_groups_needs_no_restart(site):
    def has_the_group(name):
        return all(f"{PROJECT}" in node.sh(f"id -G {name}").split() for node in (site.submit, site.worker))

    as_user(site, "bob", "mkdir ~/used", check=True)  # see squash.refresh
    try:
        site.list_users(f"alice:1201,bob:1202:1202:{PROJECT},carol:1203")
        wait_for("the nodes to follow", lambda: has_the_group("bob"))
        log = run("docker", "--host", site.linux.host, "logs", "submit")
        assert "the users are now: alice, bob, carol" in log.stdout + log.stderr
        assert "cannot use" not in log.stdout + log.stderr
        look = "condorbox run -- ls /work/project"
        assert as_user(site, "bob", look).returncode == 0
        assert "Permission denied" in as_user(site, "alice", look).stderr
        assert as_user(site, "carol", "condorbox run -- sh -c 'cd; pwd'").stdout == f"{HOMES}/carol\n"
    finally:
        site.list_users(USERS)
        wait_for("the nodes to follow", lambda: has_the_group("alice"))


def test_a_server_that_pauses_for_a_minute_harms_no_job_and_doctor_names_it(site):
    submit, worker = site.submit, site.worker
    writes = "touch /tmp/began-$0; until [ -e /tmp/go ]; do echo x >>$0.out; sleep 1; done; echo done"
    ends = "touch /tmp/began-$0; until [ -e /tmp/end ]; do sleep 0.3; done; echo done"
    batch = submit.as_user(f"cd /work/alice; condorbox submit -- sh -c '{writes}' batch")
    parallel = submit.script(writes.replace("$0", "parallel"), "universe = parallel\nmachine_count = 1")
    sandboxed = submit.script(ends.replace("$0", "sandboxed"), "should_transfer_files = YES")
    late = submit.script("echo done", "hold = true\nshould_transfer_files = NO")
    wait_for("three jobs to begin", lambda: worker.sh("ls /tmp | grep -c began", check=False) == "3")
    sandboxed.wait_for_status(RUNNING)

    with site.server.paused():
        resumes = time.monotonic() + 60
        for node in (submit, worker):
            assert f"the file server of {HOMES} and /work does not answer" in node.doctor()
        worker.sh("touch /tmp/end")  # one job ends meanwhile, and another starts
        submit.sh(f"condor_release {late.id} >/dev/null 2>&1 </dev/null &")
        while time.monotonic() < resumes:
            assert all(node.run(NODE, "alive").returncode == 0 for node in (submit, worker))
            time.sleep(5)
    worker.sh("touch /tmp/go")

    for job in (batch, parallel.id, sandboxed.id, late.id):
        assert submit.as_user(f"condorbox wait {job} >&2; condorbox output {job}") == "done"
        history = f"condor_history {job} -af NumShadowStarts '(NumHolds ?: 0) <= 1' 'NumVacates ?: 0'"
        assert wait_for("its history", lambda history=history: submit.sh(history)) == "1 true 0"
    assert submit.doctor() == worker.doctor() == "No problems found."


def test_homes_that_only_the_server_can_make_are_asked_for_and_then_used(site):
    folder = site.server.folder("closed")
    assert "chmod 1777" in site.with_homes("closed", "alice:1201").stderr
    site.machine.sh(f"cd {folder}; echo lab >.id; install -d -o 1201 -g 1201 -m 700 alice")
    assert site.with_homes("closed", "alice").returncode == 0
    assert "install -d -o 1202 -g 1202 -m 700 bob" in site.with_homes("closed", "alice,bob:1202").stderr
    assert "chown -R 1300:1300 alice" in site.with_homes("closed", "alice:1300").stderr
    assert "carol now has" in site.with_homes("closed", "carol:1201").stderr


def test_homes_that_one_user_could_take_from_another_are_refused(site):
    folder = site.server.folder("open", mode="777")
    assert "could replace another's home" in site.with_homes("open", "alice:1201").stderr
    site.machine.sh(f"chmod 1777 {folder}")
    assert site.with_homes("open", "alice:1201").returncode == 0
    assert site.machine.sh(f"stat -c '%u %a' {folder}/alice") == "1201 700"
    site.machine.sh(f"cd {folder}; ln -s alice bob; chown -h 1201 bob")
    assert "is a link" in site.with_homes("open", "bob:1202").stderr


def test_homes_that_move_to_the_server_keep_their_owners(site):
    state, folder = "--volume=state:/var/lib/htcondor", site.server.folder("moved", "65534:65534", "777")
    assert site.rehearse(state, SUBMIT_USER="alice:1201,bob").returncode == 0
    old = "/var/lib/docker/volumes/state/_data/home"
    site.machine.sh(f"cd {old}/alice; mkdir a; echo mine >a/b; chmod 600 a/b; chown -R 1201:1201 a")
    facts = "find alice bob -name .condor -prune -o -printf '%p %U %G %m\\n' | sort"
    before = site.machine.sh(f"cd {old}; {facts}")
    done = site.with_homes("moved", "alice:1201,bob", state, "--volume=state:/var/lib/htcondor-volume")
    assert done.returncode == 0, done.stderr
    assert site.machine.sh(f"cd {folder}; {facts}") == before
    assert site.machine.sh(f"ls -A {folder}; ls -A {old}").split() == [".id", "alice", "bob"]
