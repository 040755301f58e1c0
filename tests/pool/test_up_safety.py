"""A pool of `condorbox up` with no option set leaks nothing, loses nothing and shows nothing that is not so."""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import bases, release
from tests.support.local import PROGRAM
from tests.support.nodes import IDLE, RUNNING, UNTIL_GO
from tests.support.pools import Container
from tests.support.servers import free_port
from tests.support.sharing import ordinary_user
from tests.support.shell import docker, exclusive, run, wait_for

pytestmark = pytest.mark.daily
JOB = "condor_submit shell='{}' output=out error=err log=log -queue 1 >&2; condor_wait -wait 90 log >&2; cat out err"


def job(local, command, **options):
    """What it prints, when it is submitted from the current folder."""
    return local("shell", "sh", "-c", JOB.format(command), **options).stdout.strip()


@contextmanager
def disk_at(folder):
    run("mount", "-t", "tmpfs", "-o", "mode=777", "disk", folder)
    try:
        yield
    finally:
        run("umount", folder)


def test_the_admins_secrets_are_in_no_label_and_reach_jobs_only_by_name(local, tmp_path):
    proxies = {"httpsProxy": "http://admin:hunter2@127.0.0.1:1", "httpProxy": "http://127.0.0.1:1"}
    (tmp_path / "config.json").write_text(json.dumps({"proxies": {"default": proxies}}))
    (tmp_path / "site.conf").write_text("SiteKey = sesame\n")
    admin = {"env": os.environ | {"DOCKER_CONFIG": str(tmp_path), "API_TOKEN": "s3cret"}}
    base = ("--base", bases.image("musl"), "--internal")
    local("up", *base, "--env", "API_TOKEN", "--config", tmp_path / "site.conf", **admin)
    look = "echo $API_TOKEN $http_proxy $https_proxy $HTTPS_PROXY"
    assert job(local, look) == local("shell", "sh", "-c", look).stdout.strip() == "s3cret http://127.0.0.1:1"
    assert "hunter2" not in json.dumps(local.inspect())
    volumes = docker("volume", "ls", "-q", f"--filter=label=org.condorbox.pool={local.name}").split()
    labels = docker("volume", "inspect", *volumes) + str(
        [node["Config"]["Labels"] for node in local.inspect().values()]
    )
    assert "API_TOKEN" in labels and "s3cret" not in labels and "sesame" not in labels

    local("down")
    local("up")
    assert job(local, "echo $API_TOKEN; condor_config_val SiteKey") == "s3cret\nsesame"
    local("up", "--env", "API_TOKEN=second", "--env", f"https_proxy={proxies['httpsProxy']}", **admin)
    assert job(local, look) == f"second http://127.0.0.1:1 {proxies['httpsProxy']}"
    local("up", "--env", "API_TOKEN=third", "--env", f"https_proxy={proxies['httpsProxy']}", **admin)
    assert job(local, "echo $API_TOKEN") == "third"


def test_nobody_is_given_anothers_account(local, pool):
    pool.folder.chmod(0o755)
    bob = ordinary_user(1502, "bob", pool.owned_folder("bob", 1502))

    def who():
        done = bob("shell", "--name", local.name, "id", "-un", check=False, cwd="/")
        return (done.stdout + done.stderr).strip()

    local.first_up()
    assert who() == "user1"
    local("up", "--user", "alice:1501", "--user", "carol")
    fix = who().partition("To add one: condorbox ")[2].split()
    assert fix == ["user", "add", "bob:1502:1502", "--name", local.name]
    assert local("shell", "id", "-un").stdout == "alice\n"
    local(*fix[:3])
    assert who() == "bob"


def test_the_home_is_shared_and_all_of_the_bases_users_files_outlive_down(local, repository):
    steps = "echo ada:x:1000:1000::/home/ada:/bin/sh >>/etc/passwd; mkdir -p /home/ada/work /data; cd /home/ada"
    steps += "; touch $(seq -f work/%g 501); chown -R 1000:1000 . /data"
    dockerfile = f"FROM {bases.image('musl')}\nRUN {steps}\nVOLUME /data\n"
    docker("build", "-q", "--network=none", f"--tag={repository}/lab", "-", input=dockerfile)
    local("up", "--base", f"{repository}/lab", "--internal", "--user", "ada")
    local("shell", "sh", "-ec", "echo shell >work/new; echo edited >work/7; echo volume >/data/notes")
    assert local("shell", "touch", "/home/ada/work/lost", check=False).returncode
    assert job(local, "cat ~/work/new; echo job >~/result.txt") == "shell"
    local("down")
    local("up")
    kept = local("shell", "cat", "work/new", "work/7", "result.txt", "/data/notes").stdout
    assert kept.split() == ["shell", "edited", "job", "volume"]


def test_a_read_only_share_is_so_throughout(local, pool):
    work, reference = pool.owned_folder("work", 1501), pool.owned_folder("ref", 1501)
    (disk := reference / "my disk").mkdir()
    with disk_at(disk):
        (disk / "genome").write_text("ACGT")
        (disk / "genome").chmod(0o666)
        local.first_up("--share", work, "--share", f"{reference}:/ref:ro")
        said = job(local, "cat /ref/my?disk/genome; echo x | tee /ref/my?disk/genome made", cwd=work)
        assert said.startswith("ACGT") and "Read-only" in said
        assert ((disk / "genome").read_text(), (work / "made").read_text()) == ("ACGT", "x\n")

        by_hand = ["--env=SHARED_DIRS=/ref", "--env=CONDOR_HOST=head", f"--volume={reference}:/ref:ro"]
        by_hand += [f"--volume={disk}:/ref/my disk", pool.mount("/run/secrets/poolpasswd", pool.password)]
        refused = pool.once("check", "worker", options=by_hand, base="musl", check=False)
        assert "jobs could write to /ref/my disk" in refused.stderr


def test_jobs_read_what_the_hosts_path_holds_or_every_command_says_so(local, pool):
    def version(name):
        (pool.owned_folder(name, 1501) / "version").write_text(name)
        (pool.folder / name / "disk").mkdir()

    def is_noticed_and_fixed(folder):
        complaint = f"jobs do not see what {folder} holds now"
        assert complaint in local("status").stdout and complaint in local("doctor", check=False).stdout
        assert complaint in local("shell", "true").stderr
        inside = local("shell", "true", cwd=folder, check=False)
        assert inside.returncode == 1 and complaint in inside.stderr
        local("up")
        return local.status()["problems"] == []

    version("v1"), version("v2")
    (link := pool.folder / "current").symlink_to("v1")
    local.first_up("--share", link)
    before = local.ids()
    assert local("up") and local.ids() == before and local.status()["problems"] == []

    (pool.folder / "v1").rename(pool.folder / "v1.old")
    version("v1")
    (link / "version").write_text("new")
    assert is_noticed_and_fixed(pool.folder / "v1") and job(local, "cat version", cwd=link) == "new"
    with disk_at(link / "disk"):
        (link / "disk/mounted").touch()
        assert is_noticed_and_fixed(pool.folder / "v1/disk") and job(local, "ls disk", cwd=link) == "mounted"
    assert is_noticed_and_fixed(pool.folder / "v1/disk") and job(local, "ls disk", cwd=link) == ""
    link.unlink()
    link.symlink_to("v2")
    assert is_noticed_and_fixed(pool.folder / "v2") and job(local, "cat version", cwd=link) == "v2"


def test_a_pool_promises_no_more_memory_than_its_machine_has(local):
    def offered():
        return sum(slot["memory"]["total"] for slot in local.status()["slots"])

    def asking_for(part, count=1):
        return local.submit.script(UNTIL_GO, f"request_memory = {int(machine * part)}", queue=f"queue {count}")

    machine = int(docker("info", "--format={{.MemTotal}}")) // 2**20
    local.first_up()
    assert 0.9 * machine < offered() < machine
    two = asking_for(0.6, 2).wait_for_start()
    assert "waits its turn" in local("doctor", f"{two.id}.1").stdout and sorted(two.each("JobStatus")) == [
        IDLE,
        RUNNING,
    ]
    two.remove()
    asking_for(0.9).wait_for_start().remove()

    # More workers divide it, and the job that runs meanwhile is not disturbed.
    small = asking_for(0.2).wait_for_start()
    local("up", "--workers", "2")
    wait_for("their shares", lambda: 0.9 * machine < offered() < machine)
    large = asking_for(0.4, 2).wait_for_start()
    assert local.submit.script("true").output() == ""
    assert sorted(large.each("JobStatus")) == [IDLE, RUNNING] and small.hosts() == ["worker-1"]
    assert "fits no slot: it requests" in local("doctor", asking_for(0.6).id, check=False).stdout


def test_status_does_not_guess_and_a_job_waits_two_hours_for_the_submit_node(local):
    local.first_up()
    assert "No jobs" in local("status").stdout
    waiting, own = (local.submit.script(UNTIL_GO, more).wait_for_start() for more in ("", "job_lease_duration = 600"))
    assert (waiting.each("JobLeaseDuration"), own.each("JobLeaseDuration")) == (["7200"], ["600"])
    worker = Container(f"{local.name}-worker-1", "worker")
    with exclusive("remove"):
        docker("kill", local.submit.container)
    worker.wait_for_log("waiting 7[12].. secs for reconnect")
    assert "Cannot tell what jobs there are" in local("status").stdout and local.status()["jobs"] is None
    worker.sh("touch /tmp/go")
    local("up")
    assert (waiting.output(), waiting.hosts()) == ("worker-1", ["worker-1"])


def test_delete_on_a_terminal_lists_what_would_go_and_asks(local):
    def delete(answer, *flags):
        command = " ".join([str(PROGRAM), "down", "--name", local.name, "--delete", *flags])
        return run("script", "-qec", command, "/dev/null", input=answer, check=False)

    local.first_up()
    local.submit.script("true", "hold = true", queue="queue 3")
    declined = delete("\n")
    assert declined.returncode == 1 and "3 queued jobs of user1" in declined.stdout
    assert "the home of user1: 4 files" in declined.stdout and local.status()["jobs"]["held"] == 3
    local("down")
    assert "the home of user1" in (agreed := delete("y\n")).stdout and "is deleted" in agreed.stdout
    local.first_up()
    assert local.status()["jobs"]["held"] == 0
    assert "is deleted" in (unasked := delete("", "--yes").stdout) and "Delete it?" not in unasked


@pytest.mark.parametrize("commit", [None, release.LAST], ids=["today", "the last release"])
def test_an_up_that_is_killed_while_it_makes_credentials_leaves_nothing_in_the_way(local, commit):
    def left():
        return docker("ps", "-aq", f"--filter=volume={local.name}-head-credentials", "--filter=network=none")

    def killed_up():
        older = {"PYTHONPATH": str(release.tree(commit) / "src")} if commit else {}
        base = release.base(commit) if commit else bases.image("musl")
        command = [*release.PROGRAM, "up", "--name", local.name, "--internal", "--base", base, "--listen", str(port)]
        events = ["docker", "events", "--format={{.Action}}", f"--filter=volume={local.name}-head-credentials"]
        with subprocess.Popen([*events, "--filter=event=mount"], stdout=subprocess.PIPE) as watcher:
            with subprocess.Popen(command, env=os.environ | older, stderr=subprocess.DEVNULL) as up:
                watcher.stdout.readline()
                up.kill()
            watcher.kill()
        assert left()

    port = free_port()
    killed_up()
    local("down", "--delete")
    assert not left() and docker("volume", "ls", "-q", f"--filter=name={local.name}") == ""
    killed_up()
    local("up")
    assert not left() and job(local, "echo ran") == "ran"
