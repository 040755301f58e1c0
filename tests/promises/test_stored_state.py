"""What earlier releases wrote opens, whole, in today's, and an upgrade from the last one spares running jobs."""

import json

import pytest

from tests.support import bases, release
from tests.support.images import image
from tests.support.nodes import HELD, NODE, RUNNING, UNTIL_GO
from tests.support.pools import Container
from tests.support.servers import free_port
from tests.support.shell import condorbox, docker, wait_for

HOME = "find . -name '.con*' -prune -o -name 'job-*' -prune -o -type f -exec stat -c '%n %U %u %a %s %Y' {} + | sort"
QUEUE = "condor_q -allusers -af ClusterId Owner JobStatus JobUniverse QDate Cmd HoldReason"
HISTORY = "condor_history -af ClusterId Owner ExitCode CompletionDate"


def test_a_pool_is_upgraded_node_by_node_under_a_running_job(pool):
    pool.base, pool.env = "musl", {"SUBMIT_USER": "alice,bob"}
    secret = {role: pool.credentials(role, image=release.image("init")) for role in ("head", "submit", "worker")}
    state = {role: [pool.volume(role)] for role in ("head", "submit")}

    def start(role, name=None, **how):
        return pool.start(role, name, secret=secret[role], options=state.get(role, ()), **how)

    def upgrade(role):
        assert pool[role].stop() == 0
        pool.remove(role)
        start(role)
        return pool.wait()[role]

    for role, name in (("head", "head"), ("submit", "submit"), ("worker", "old")):
        start(role, name, image=release.image(role))
    start("worker", "new")
    submit = pool.wait()["submit"]
    submit.as_user("mkdir data; echo mine >data/notes; chmod 600 data/notes")
    submit.sh("cd ~bob; condor_submit executable=/bin/true hold=true -queue 1", user="bob")
    held = submit.script("cat notes", "hold = true\ntransfer_input_files = ../data/notes")
    parallel = submit.script(
        "hostname",
        "hold = true\nuniverse = parallel\nmachine_count = 2\nrequest_cpus = 2\noutput = out.$(Node)\n"
        '+ParallelShutdownPolicy = "WAIT_FOR_ALL"',
    )
    running = submit.script(UNTIL_GO, 'requirements = Machine == "old"')
    assert submit.script("hostname", 'requirements = Machine == "new"').output() == "new"
    running.wait_for_start()
    pool["head"].sh("condor_userprio -setfactor alice@users.pool.internal 4321")
    stored = [submit.as_user(question) for question in (HOME, QUEUE, HISTORY)]
    assert [line.split()[2] for line in stored[1].splitlines()] == [HELD, HELD, HELD, RUNNING]
    assert "./data/notes alice 40001 600 5" in stored[0] and len(stored[2].splitlines()) == 1
    token = submit.as_user("cat .condor/tokens.d/*")

    assert "4321" in upgrade("head").sh("condor_userprio -allusers -af 'round(PriorityFactor)'").split()
    held.node = parallel.node = running.node = submit = upgrade("submit")
    assert [submit.as_user(question) for question in (HOME, QUEUE, HISTORY)] == stored
    assert submit.as_user("cat .condor/tokens.d/*") == token and submit.as_user("condor_status slot1@old -af Name")

    wait_for("the running job to be found", lambda: "reconnected" in running.read("log"))
    pool["old"].sh("touch /tmp/go")
    submit.as_user(f"condor_release {held.id}")
    assert (running.output(), running.hosts(), held.output()) == ("old", ["old"], "mine")
    submit.as_user(f"condor_release {parallel.id}")
    assert sorted(parallel.output("out.*").split()) == ["new", "old"]
    assert pool.denials() == []


@pytest.mark.daily
def test_a_pool_of_the_first_release_is_replaced_and_deleted_by_todays_commands(name):
    def images():
        return {node["Image"] for node in json.loads(docker("inspect", *(f"{name}-{n}" for n in nodes)))}

    nodes, submit = ("head", "submit", "worker-1"), Container(f"{name}-submit", "submit")
    up = ("up", "--name", name, "--internal", "--workers", "1", "--base")
    release.condorbox(*up, release.base(release.FIRST), commit=release.FIRST)
    held, done = submit.script("echo kept", "hold = true"), submit.script("echo earlier").wait()
    submit.as_user("mkdir data; echo mine >data/notes; chmod 600 data/notes")
    stored = [submit.as_user(question) for question in (HOME, QUEUE, HISTORY)]
    assert "slot1@worker-1" in condorbox("status", "--name", name).stdout
    assert f"job {held.id}.0 is held" in condorbox("doctor", "--name", name, check=False).stdout
    before = images()

    condorbox(*up, bases.image("musl"))
    assert images().isdisjoint(before)
    assert [submit.as_user(question) for question in (HOME, QUEUE, HISTORY)] == stored
    assert submit.script("cat ~/data/notes").output() == "mine"
    submit.as_user(f"condor_release {held.id}")
    assert (held.output(), done.output()) == ("kept", "earlier")
    condorbox("down", "--name", name, "--delete")
    for kind in ("container", "network", "volume"):
        assert docker(kind, "ls", "-q", f"--filter=label=org.condorbox.pool={name}") == ""


@pytest.mark.daily
@pytest.mark.parametrize("is_running", [True, False], ids=["running", "down"])
def test_a_pool_of_the_last_release_opens_with_its_options_tokens_queue_and_homes(local, pool, is_running):
    def earlier(command, *arguments):
        return release.condorbox(command, "--name", local.name, *arguments, commit=release.LAST).stdout

    def stored():
        answers = [submit.as_user(question) for question in (HOME, QUEUE, HISTORY)]
        return [*answers, submit.sh("cat ~bob/notes /run/secrets/condor/* | md5sum")]

    submit, work = local.submit, pool.owned_folder("work", 1501)
    options = ["--base", release.base(release.LAST), "--internal", "--listen", free_port(), "--share", f"{work}:/work"]
    options += ["--user", "alice:1501", "--user", "bob", "--env", "TOKEN=s3cret"]
    earlier("up", *options, "--config", pool.file("site.conf", "SiteName = lab"))
    submit.as_user("mkdir data; echo mine >data/notes; chmod 600 data/notes")
    submit.sh("echo his >~bob/notes", user="bob")
    done = submit.script("echo earlier").wait()
    held = submit.script(
        "printf '%s %s\\n' $TOKEN $OWN; condor_config_val SiteName", 'hold = true\nenvironment = OWN=hers\\"\\x'
    )
    before, shown = stored(), json.loads(earlier("status", "--json"))["options"]
    assert local("shell", "--user", "alice", "cat", f"{done.folder}/out").stdout == "earlier\n"
    if not is_running:
        earlier("down")

    local("up")
    added = {"max_time": None, "image": [], "limit": {}, "web": None, "web_certificate": None}
    assert stored() == before and local.status()["options"] == shown | added
    assert submit.sh("cat /var/lib/htcondor/format") == "2"
    volumes = docker("volume", "ls", "-q", f"--filter=label=org.condorbox.pool={local.name}").split()
    assert "s3cret" not in docker("volume", "inspect", *volumes) + str(
        [n["Config"]["Labels"] for n in local.inspect().values()]
    )
    wait_for("its variables to be hidden", lambda: "hers" not in submit.sh("condor_q -allusers -long"))
    submit.as_user(f"condor_release {held.id}")
    assert (held.output(), done.output()) == ('s3cret hers\\"\\x\nlab', "earlier")
    assert submit.script("cat ~/data/notes").output() == "mine"


def test_todays_runtime_is_injected_over_its_copy(pool):
    for init in (release.image("init"), image("init", "musl")):
        pool.once(image=init, options=[pool.volume("runtime", "/docker-init")])
    node = pool.start(
        "mini",
        image=bases.image("musl"),
        command=["/docker-init/htcondor/start_personal_condor.sh"],
        options=[pool.volume("runtime", "/docker-init")],
    )
    assert node.wait_until_ready().script("echo injected").output() == "injected"
    digest = ("/opt/htcondor/libexec/busybox", "cat", "/opt/htcondor/share/digest")
    assert node.run(*digest).stdout == pool.once(*digest, base="musl").stdout
    assert node.run(NODE, "alive").returncode == 0
