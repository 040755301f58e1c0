"""A pool of `condorbox up` over its life: changes, a reboot, and the commands that look at it."""

import re
import socket
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import bases, outsiders, release
from tests.support.images import image
from tests.support.pools import Container
from tests.support.servers import free_port
from tests.support.shell import docker, exclusive, run, wait_for

pytestmark = pytest.mark.daily

FOR_EVER = "while :; do sleep 1; done"


def test_up_changes_only_what_is_named(local, tmp_path):
    (tmp_path / "my site.cfg").write_bytes(b"\xef\xbb\xbfSiteName = one\r\n")
    said = local.first_up("--workers", "2", "--env", "TOKEN=s3cret a=b", "--config", tmp_path / "my site.cfg")
    cpus = int(docker("info", "--format={{.NCPU}}"))
    assert re.search(
        rf"offer {2 * cpus} CPUs .* machine has {cpus} CPUs .*\n.*overload.*--cpus and --memory", said.stdout
    )
    before = local.ids()

    (tmp_path / "my site.cfg").unlink()
    assert "Changing --workers: 2 -> 3\nAdding worker-3\n" in local("up", "--workers", "3").stderr
    assert before.items() < local.ids().items() and local.bases() == {bases.image("musl")}
    before = local.ids()
    assert "ing " not in local("up").stderr.replace("Updating", "").replace("waiting", "") and local.ids() == before

    said = local("up", "--workers", "1", "--cpus", "1", "--memory", "512M")
    assert "Replacing worker-1\nRemoving worker-2, worker-3\n" in said.stderr and "1 CPUs and 0.4 GiB" in said.stdout
    assert [host for host, kept in local.ids().items() if kept != before[host]] == ["worker-1"]
    assert local.submit.script("echo $TOKEN; condor_config_val SiteName").output() == "s3cret a=b\none"
    options = local.status()["options"]
    assert (options["env"], options["memory"], options["internal"]) == (["TOKEN"], 512, True)

    # Neither `down` nor `docker volume prune` makes it forget.
    docker("volume", "rm", *docker("volume", "ls", "-q", f"--filter=name={local.name}-options").split())
    assert local.status()["options"] == options
    local("down")
    local("up")
    assert local.status()["options"] == options

    said = local.first_up("--reset")
    assert "Changing --env: TOKEN -> none" in said.stderr and "s3cret" not in said.stderr + said.stdout
    assert [slot["cpus"]["total"] for slot in local.status()["slots"]] == [cpus]


def test_a_wrong_option_changes_nothing(local, tmp_path):
    local.first_up("--workers", "1")
    local.submit.script("true", "hold = true")
    before, options = local.ids(), local.status()["options"]
    (tmp_path / "bad.conf").write_text("if\n")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        wrong = {
            ("--config", tmp_path / "bad.conf"): "cannot read its config: .*bad.conf",
            ("--env", "MEMORY=lots"): "MEMORY='lots' is not a size",
            ("--user", "user1", "--user", "bob:40000"): "need a uid each",
            ("--user", "bob"): "user1's job 1 needs the account user1",
            ("--share", tmp_path): "is root's, and no job runs as root",
            ("--cpus", "4000"): "more than this machine's",
            ("--metrics", taken.getsockname()[1]): "is in use",
        }
        for arguments, cause in wrong.items():
            done = local("up", *arguments, check=False)
            assert done.returncode == 1 and re.fullmatch(f"condorbox: .*{cause}.*", done.stderr.splitlines()[-1])
    assert (local.ids(), local.status()["options"]) == (before, options)


def test_sharing_is_added_to_a_pool_in_use(local, pool):
    local.first_up("--workers", "1")
    held = local.submit.script("echo kept", "hold = true")
    work = pool.owned_folder("my work: 1", 4321)
    (inner := work / "inner").mkdir()
    local("up", "--share", f"{work}:/work", "--share", f"{inner}:/ref:ro")
    assert local("shell", "sh", "-c", "id -u; pwd", cwd=work).stdout == "4321\n/work\n"
    assert local("shell", "pwd", cwd=inner).stdout == "/ref\n"
    assert local("shell", "--user", "user1", "pwd").stdout == "/var/lib/htcondor/home/user1\n"
    assert "has no user 'eve'" in local("shell", "--user", "eve", check=False).stderr
    finish = f"cd {held.folder}; condor_release 1 >&2; condor_wait -wait 90 log >&2; cat out"
    assert local("shell", "--user", "user1", "sh", "-c", finish).stdout == "kept\n"
    inner.rmdir()
    assert "which is gone" in local("up", check=False).stderr


def test_a_new_base_with_now_requeues_running_jobs(local):
    image("head", "debian12")
    local.first_up("--workers", "2", "--env", "NUM_CPUS=3")
    batch = local.submit.script(f"[ -e /etc/debian_version ] || {FOR_EVER}; echo Debian", queue="queue 2")
    two_nodes = "universe = parallel\nmachine_count = 2\nrequest_cpus = 2\nrequest_memory = 64\noutput = out.$(Node)"
    batch.wait_for_start(2)
    local("up", "--env", "NUM_CPUS=4", "--now")
    batch.wait_for_start(4)
    parallel = local.submit.script(f"[ -e /etc/debian_version ] || {FOR_EVER}; echo Debian", two_nodes).wait_for_start(
        2
    )
    local("up", "--base", bases.image("debian12"), "--now")
    # Both are far shorter than a lease.
    assert (batch.output(timeout=60), parallel.output("out.0", timeout=60)) == ("Debian", "Debian")
    assert len(batch.hosts()) == 6  # none was started on a worker that was about to go


def test_an_mpi_job_that_loses_a_later_nodes_worker_to_up_runs_again(local):
    image("head", "debian12")
    local("up", "--base", bases.image("debian12"), "--internal", "--workers", "2", "--env", "NUM_CPUS=1")
    description = "universe = parallel\nmachine_count = 2\nexecutable = /opt/htcondor/bin/condor_mpirun\n"
    description += "arguments = sh wait.sh\ntransfer_input_files = wait.sh\nstream_output = true\n"
    # Node 0 goes to the worker that is stopped last.
    description += 'rank = Machine == "worker-2"\n'
    script = f'[ "$STAGE" ] || {{ touch /tmp/ranked; {FOR_EVER}; }}'
    job = local.submit.submit(description, {"wait.sh": script})
    for worker in ("worker-1", "worker-2"):
        node = Container(f"{local.name}-{worker}", worker)
        wait_for("a rank", lambda node=node: node.sh("ls /tmp/ranked", check=False))
    local("up", "--env", "NUM_CPUS=1", "--env", "STAGE=2", "--now")
    assert job.output(timeout=90) == ""


@pytest.mark.parametrize("fault", [["kill"], ["rm", "-f"]], ids=" ".join)
def test_a_killed_workers_job_runs_again_when_up_removes_it(local, fault):
    local.first_up("--workers", "2")
    there_first = 'requirements = Machine == "worker-2"'
    job = local.submit.script(f"[ $(hostname) = worker-1 ] || {FOR_EVER}; hostname", there_first).wait_for_start()
    job.sh(f"condor_qedit {job.id} Requirements 'Machine == \"worker-1\"'")
    with exclusive("remove"):
        docker(*fault, f"{local.name}-worker-2")
    assert (f"{local.name}-worker-2 is not running" in local("status").stdout) == (fault == ["kill"])
    local("up", "--workers", "1")
    assert job.output(timeout=90) == "worker-1"  # far sooner than its lease


def test_the_pool_and_its_jobs_come_back_after_a_reboot(local):
    """The engine itself is not ours to restart. It starts what has this policy, in no order."""
    local.first_up("--workers", "1")
    assert {each["HostConfig"]["RestartPolicy"]["Name"] for each in local.inspect().values()} == {"unless-stopped"}
    job = local.submit.script(f"[ -e /tmp/go ] || {{ touch /tmp/ran; {FOR_EVER}; }}; echo again")
    worker = Container(f"{local.name}-worker-1", "worker")
    wait_for("its file", lambda: worker.sh("ls /tmp/ran && touch /tmp/go", check=False))
    for host in ("submit", "worker-1", "head"):
        with exclusive("remove"):
            docker("kill", f"{local.name}-{host}")
    for host in ("worker-1", "submit", "head"):
        docker("start", f"{local.name}-{host}")
    local.submit.wait_until_ready()
    assert job.output(timeout=120) == "again"
    assert local("doctor").stdout.count("No problems found.") == 3


def test_two_ups_at_once_then_isolation_and_metrics(local):
    with ThreadPoolExecutor() as threads:
        both = list(threads.map(lambda _: local.first_up("--workers", "1"), range(2)))
    assert sorted("Waiting for it" in done.stderr for done in both) == [False, True]

    port = free_port()

    def metrics():
        with suppress(OSError):
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            return b"htcondor_slots" in direct.open(f"http://127.0.0.1:{port}/metrics", timeout=5).read()

    for flag, internal in (("--no-internal", "false"), ("--internal", "true")):
        local("up", flag, "--metrics", port)
        assert docker("network", "inspect", local.name, "--format={{.Internal}}") == internal
        wait_for("the metrics", metrics)
    nodes = local.inspect()
    assert [host for host, each in nodes.items() if list(each["NetworkSettings"]["Networks"]) != [local.name]] == [
        "relay"
    ]
    assert [each["HostIp"] for each in nodes["relay"]["HostConfig"]["PortBindings"]["9118/tcp"]] == ["127.0.0.1"]


def test_a_client_on_this_machine_keeps_its_token_until_it_is_revoked(local, tmp_path):
    folder, port = tmp_path / "my client", free_port()
    packages = outsiders.bindings(python="{}.{}".format(*sys.version_info))

    def example():
        variables = {"CONDOR_CONFIG": folder / "condor_config", "PYTHONPATH": packages}
        done = run(sys.executable, "-c", outsiders.EXAMPLE, env=variables, cwd=tmp_path, check=False)
        return done.stdout.strip() or done.stderr

    local.first_up("--workers", "1", "--user", "alice", "--user", "bob")
    assert "has no client port" in local("client", folder, check=False).stderr and not folder.exists()
    worker = local.ids()["worker-1"]
    assert "is not an address of this machine" in local("up", "--listen", "192.0.2.1:9618", check=False).stderr
    local("up", "--listen", port)
    assert local.ids()["worker-1"] == worker
    published = [
        each for node in local.inspect().values() for each in (node["HostConfig"]["PortBindings"] or {}).values()
    ]
    assert published == [[{"HostIp": "127.0.0.1", "HostPort": str(port)}]]
    for wrong in (["--user", "root"], ["--lifetime", "2y"], ["--address", "a b"]):
        assert local("client", folder, *wrong, check=False).stderr.count("\n") == 1 and not folder.exists()
    local("client", folder, "--user", "bob")
    assert [path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))] == [0] * 4
    assert example() == outsiders.COUNTED.format("bob")

    local("down")
    local("up", "--no-internal")
    assert example() == outsiders.COUNTED.format("bob")
    local("revoke", "bob")
    assert "Failed to authenticate" in example()
    local("client", folder)
    assert example() == outsiders.COUNTED.format("alice")
    local("up", "--new-secret")
    assert "Failed to authenticate" in example()
    local("up", "--no-listen")
    assert not any(node["HostConfig"]["PortBindings"] for node in local.inspect().values())


def test_a_pool_of_the_first_release_is_taken_over_with_its_base_and_size(local):
    base = release.base(release.FIRST)
    release.condorbox("up", "--name", local.name, "--internal", "--workers", "3", "--base", base, commit=release.FIRST)
    job = local.submit.script(f"[ -e /opt/htcondor/libexec/start-starter ] || {FOR_EVER}; echo new").wait_for_start()
    assert "would interrupt 1 running job" in local("up", check=False).stderr
    assert "is from an earlier release" in local("user", "add", "bob", check=False).stderr
    local("up", "--now")
    status = local.status()
    assert (local.bases(), len(status["slots"]), status["options"]["internal"]) == ({base}, 3, True)
    assert job.output(timeout=60) == "new"


def test_status_and_logs(local, tmp_path):
    local.first_up("--workers", "1", "--user", "alice", "--user", "bob", "--env", "NUM_CPUS=2", "--env", "MEMORY=1024")
    with local.running("status", "--watch", to=tmp_path / "watch"), local.running("logs", "-f", to=tmp_path / "logs"):
        wait_for("the first picture", lambda: "No jobs" in (tmp_path / "watch").read_text())
        local.submit.script(FOR_EVER, "request_memory = 512").wait_for_start()
        local.submit.script("true", "request_cpus = 9", queue="queue 2")
        local("shell", "--user", "bob", "condor_submit", "executable=/bin/true", "request_cpus=9", "-queue", "1")
        local("shell", "--user", "bob", "condor_hold", "bob", "-reason", "[bold]\033[2Jmine")
        wait_for("a later picture", lambda: "mine" in (tmp_path / "watch").read_text())
        wait_for("the job's line", lambda: re.search(r"worker-1 \| .*About to exec", (tmp_path / "logs").read_text()))
    wait_for("the slot's report", lambda: local.status()["slots"][0]["cpus"]["used"])

    status, plain = local.status(), local("status").stdout
    assert status["jobs"] == {"idle": 2, "running": 1, "held": 1}
    assert [node["role"] for node in status["nodes"]] == ["head", "submit", "worker"]
    assert status["slots"][0]["memory"] == {"total": 1024, "used": 512}
    rows = [" ".join(line.split()) for line in plain.splitlines()]
    assert {f"{local.name}-worker-1 running slot1@worker-1 1/2 0.5/1.0 GiB -", "alice 1 2 0 0", "bob 0 0 1 0"} <= set(
        rows
    )
    assert "job 2.0 (and 1 more) fits no slot" in plain and "is held: [bold]\\x1b[2Jmine" in plain and plain.isascii()
    assert "\033" not in plain + (tmp_path / "watch").read_text()
    on_a_terminal = f"{Path(sys.executable).with_name('condorbox')} status --name {local.name}"
    assert "━━━━" in run("env", "TERM=xterm", "script", "-qec", on_a_terminal, "/dev/null").stdout

    assert local("logs", "submit").stdout.startswith("condorbox: starting submit")
    assert {line.split()[0] for line in local("logs").stdout.splitlines()} == {"head", "submit", "worker-1"}
    assert "Its nodes are: head, submit, worker-1" in local("logs", "nope", check=False).stderr
