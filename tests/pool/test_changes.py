"""A pool of `up` is changed while its users' jobs run."""

import os
import shlex
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import bases, gpus
from tests.support.desks import ANN, BOB, GO, Host, lab
from tests.support.images import image
from tests.support.local import PROGRAM
from tests.support.nodes import UNTIL_GO
from tests.support.sharing import ordinary_user
from tests.support.shell import condorbox, docker, exclusive, run, wait_for

pytestmark = pytest.mark.lab
ONCE = f"echo started >>starts; {GO}; echo ended"
# It adds to the file `at-once` how many such jobs run in its folder, on any worker.
COUNTED = "touch on.$(hostname).$$; ls on.* | wc -l >>at-once; sleep 2; rm on.$(hostname).$$"


@pytest.fixture
def team():
    with lab("--env=MEMORY=4096", base="musl") as new:
        yield new
        print(*new.local("logs", check=False).stdout.splitlines()[-80:], sep="\n")


def long_job(desk, *options):
    job = desk.submit(*options, "--", "sh", "-c", ONCE)
    wait_for("its start", (desk.folder / "starts").exists)
    return job


def assert_it_ran_once(desk, job):
    (desk.folder / "go").touch()
    desk("wait", job)
    assert ((desk.folder / "starts").read_text(), desk("output", job).stdout) == ("started\n", "ended\n")


def refusal(local, *words, **options):
    before, done = local.ids(), local(*words, check=False, **options)
    assert done.returncode == 1 and local.ids() == before, done.stderr
    return done.stderr.splitlines()[-1]


def test_users_come_and_go_with_no_restart(team):
    local, ann = team.local, team.desk()
    job, before = long_job(ann), team.local.ids()
    local("user", "add", "carl:1503")
    assert Host(local, ann.folder, "carl")("run", "id", "-u").stdout == "1503\n"
    assert "nothing to change" in local("user", "add", "carl", "--dry-run").stderr
    assert "has one name twice" in refusal(local, "user", "add", "Carl")
    assert "need a uid each" in refusal(local, "user", "add", "dora:1503")
    assert f"ann's job {job} needs the account ann" in refusal(local, "user", "remove", "ann")
    assert "condorbox user add NAME" in refusal(local, "up", "--user", "dora")
    assert "needs the uid and gid that ann has" in refusal(local, "user", "add", "ann:1600")
    for ids, has_the_group in (("1503:1503:3100", True), ("1503", False)):
        local("user", "add", f"carl:{ids}")
        assert ("3100" in Host(local, ann.folder, "carl")("run", "id", "-G").stdout.split()) == has_the_group
    local("user", "limit", "bob", "--gpus", "1")
    assert "bob   1502:1502  -     1     1" in local("user", "list").stdout
    assert local.submit.run("condorbox-node", "token", "bob").returncode == 0
    local("user", "remove", "bob")
    assert local.submit.run("condorbox-node", "token", "bob").returncode == 1
    assert local.status()["options"]["user"] == [f"ann:{ANN}", "carl:1503"] and not local.status()["options"]["limit"]
    assert local.ids() == before
    assert_it_ran_once(ann, job)

    # A worker has given that id to a slot's account, so it takes a new one.
    local("user", "add", "erik:50002")
    assert Host(local, ann.folder, "erik")("run", "id", "-u").stdout == "50002\n"
    local("down")
    assert "takes effect with the next `up`" in local("user", "add", "finn").stderr
    assert "the queue is down" in local("up", "--user", "finn", check=False).stderr
    local("up")
    assert local("shell", "--user", "finn", "id", "-un").stdout == "finn\n"


def test_a_colleague_adds_a_folder_and_drops_none(team, pool):
    local, ann = team.local, team.desk()
    pool.folder.chmod(0o755)
    team.share.parent.chmod(0o755)
    own = pool.owned_folder("bob", BOB)
    bob, name = ordinary_user(BOB, "bob", own), ("--name", local.name)
    (work := own / "work").mkdir()
    os.chown(work, BOB, BOB)
    assert "condorbox share add DIR" in bob("up", *name, "--share", ".", cwd=work, check=False).stderr
    job = long_job(ann)
    said = bob("up", *name, "--share", ".", cwd=work, check=False).stderr
    assert f"ann's job {job} needs the folder {team.share}" in said and "condorbox share add DIR" in said
    assert "condorbox share add ." in bob("run", *name, "true", cwd=work, check=False).stderr

    with ann.start("run", "sh", "-c", f"echo before; {GO}; echo after") as watching, ann.start("wait", job) as waiting:
        assert watching.stdout.readline() == b"before\n"
        assert "worker-1 is draining: it finishes 2 jobs" in bob("share", "add", ".", *name, cwd=work).stdout
        assert bob("run", *name, "pwd", cwd=work).stdout == f"{work}\n"
        assert "needs the folder" in refusal(local, "share", "remove", team.share)
        assert_it_ran_once(ann, job)
        assert (watching.stdout.read(), watching.wait(), waiting.wait()) == (b"after\n", 0, 0)
    local("share", "remove", work)
    assert local.status()["options"]["share"] == [str(team.share)]


def test_the_command_that_a_refusal_names_drops_all_the_folders_that_are_gone(local, pool):
    kept, *lost = (pool.owned_folder(name, ANN) for name in ("kept", "old disk", "scratch"))
    local.first_up("--workers=1", *(f"--share={folder}:/data{n}" for n, folder in enumerate((kept, *lost))))
    for folder in lost:
        folder.rmdir()
    fix = refusal(local, "share", "remove", lost[0]).partition("or run: condorbox ")[2]
    condorbox(*shlex.split(fix))
    assert local.status()["options"]["share"] == [f"{kept}:/data0"]
    assert local("run", "pwd", cwd=kept).stdout == "/data0\n"


def test_a_rebuilt_base_takes_over_while_the_old_one_finishes_its_jobs(team, repository):
    local, ann, base = team.local, team.desk(), f"{repository}/lab:latest"

    def build(version):
        dockerfile = f"FROM {bases.image('musl')}\nRUN echo {version} >/version\n"
        docker("build", "-q", "--network=none", f"--tag={base}", "-", input=dockerfile)

    build("old")
    local("up", "--base", base)
    job = ann.submit("--cpus", "2", "--memory", "3G", "sh", "-c", f"echo started >>starts; {GO}; cat /version")
    wait_for("its start", (ann.folder / "starts").exists)
    build("new")
    assert local.status()["rebuilt"] == [base] and f"There is a newer {base}" in local("status").stdout
    before = local.ids()
    local("user", "add", "carl")
    dry = local("up", "--dry-run").stderr
    assert "Replacing head, submit, worker-1" in dry and "worker-1 would finish its jobs" in dry
    assert local.ids() == before

    assert "worker-1 is draining: it finishes 1 job" in local("up").stdout
    status = local.status()
    assert {node["host"]: node["state"] for node in status["nodes"]}["worker-1"] == "draining"
    assert status["rebuilt"] == status["problems"] == []
    assert ann("run", "cat", "/version").stdout == "new\n"
    # Together they have four CPUs and 4G.
    large = ann.submit("--memory", "2G", "true")
    ann("wait", ann.submit("--array", "1-8", "sh", "-c", COUNTED))
    assert max((ann.folder / "at-once").read_text().split()) == "2" and ann.tasks(large)[0]["state"] == "waiting"

    (ann.folder / "go").touch()
    ann("wait", job), ann("wait", large)
    assert ((ann.folder / "starts").read_text(), ann("output", job).stdout) == ("started\n", "old\n")
    wait_for("the old worker to go", lambda: len(local.status()["nodes"]) == 3)
    assert ann("run", "--cpus", "4", "hostname").stdout == "worker-1b\n"
    local("up")
    assert sorted(local.ids()) == ["head", "submit", "worker-1b"]


def test_a_job_is_not_refused_while_its_worker_has_yet_to_return_to_a_new_head(team):
    local, ann, late = team.local, team.desk(), f"{team.local.name}-worker-1"
    image("head", "debian12")
    local("image", "add", bases.image("debian12"))
    busy = ann.submit("--image", local.status()["options"]["base"], "sleep", "600")
    wait_for("its start", lambda: ann.tasks(busy)[0]["state"] == "running")
    docker("pause", late)
    with exclusive("remove"):
        docker("stop", "--time=0", f"{local.name}-head")
    assert "waits in the queue until the head is back" in ann("submit", "true").stderr
    docker("start", f"{local.name}-head")
    (other,) = wait_for("the other image's worker", local.submit.workers)
    assert local.submit.doctor(busy) == f"job {busy}.0 is running"
    with ann.start("run", "hostname") as running:
        docker("unpause", late)
        said, errors = running.communicate()
    assert other != "worker-1" and (said, running.returncode) == (b"worker-1\n", 0), errors


def test_images_share_the_machine_and_an_unknown_one_is_refused(team):
    local, ann, other = team.local, team.desk(), bases.image("debian12")
    image("head", "debian12")
    from_a_file = ("condor_submit", f"container_image=docker://{other}", "executable=/bin/true", "-queue", "1")
    assert f"condorbox image add {other}" in ann("run", "--image", other, "true", status=125).stderr
    assert f"condorbox image add {other}" in local("shell", *from_a_file, check=False).stderr
    before = local.ids()
    local("image", "add", other)
    assert before.items() < local.ids().items()
    local("shell", *from_a_file)
    assert ann("run", "--image", other, "--cpus", "4", "ls", "/etc/debian_version")
    assert ann("run", "--cpus", "4", "ls", "/etc/debian_version", status=1)
    assert not any(".sock" in mount["Source"] for node in local.inspect().values() for mount in node["Mounts"])

    # Two users, each with a full queue on another image.
    ann.folder.chmod(0o777)
    bob = Host(local, ann.folder, "bob")
    (ann.folder / "at-once").touch()
    (ann.folder / "at-once").chmod(0o666)
    hers = ann.submit("--array", "1-200", "sh", "-c", COUNTED)
    wait_for("her tasks", lambda: ann.jobs()[hers]["tasks"]["succeeded"] > 8)
    his = bob.submit("--image", other, "--array", "1-30", "sh", "-c", COUNTED)
    assert f"bob's job {his} needs the image" in refusal(local, "image", "remove", other)
    bob("wait", his)
    assert ann.jobs()[hers]["tasks"]["waiting"] > 100 and max((ann.folder / "at-once").read_text().split()) == "4"
    ann("cancel", hers)

    job = long_job(late := team.desk(), "--image", other)
    assert "is draining" in local("image", "remove", other).stdout
    assert "image add" in ann("run", "--image", other, "true", status=125).stderr
    assert_it_ran_once(late, job)


def test_workers_of_one_machine_never_give_out_one_gpu_twice(team, repository, tmp_path):
    """Each image has the mock driver, with the same two GPUs."""
    local, ann = team.local, team.desk()
    gpus.driver(tmp_path)
    one, other = (f"{repository}/{name}" for name in ("one", "other"))
    (tmp_path / "Dockerfile").write_text(f"FROM {bases.image('debian12')}\nCOPY libcuda.so.1 /usr/lib/\n")
    docker("build", "-q", f"--tag={one}", f"--tag={other}", tmp_path)
    local("up", "--base", one, "--env=NUM_CPUS=4", "--env=NVIDIA_VISIBLE_DEVICES=all")
    alone = 'mkdir "$CUDA_VISIBLE_DEVICES" && echo "$CUDA_VISIBLE_DEVICES" && {} && rmdir "$CUDA_VISIBLE_DEVICES"'
    first = ann.submit("--gpus", "1", "sh", "-c", alone.format(GO))
    ann.wait_for(first, "running")
    local("image", "add", other)
    both = ann.submit("--image", other, "--gpus", "2", "true")
    short = ("--gpus", "1", "--array", "1-4", "sh", "-c", alone.format("sleep 1"))
    for job in [ann.submit("--image", each, *short) for each in (one, other)]:
        ann("wait", job)
    assert ann.tasks(both)[0]["state"] == "waiting"
    (ann.folder / "go").touch()
    ann("wait", first), ann("wait", both)

    local("user", "limit", "ann", "--gpus", "1")
    ann("wait", ann.submit("--gpus", "1", "--array", "1-4", "sh", "-c", COUNTED))
    assert set((ann.folder / "at-once").read_text().split()) == {"1"}


def test_only_now_interrupts_a_job(team, pool):
    local, ann = team.local, team.desk()
    job = long_job(ann)
    assert "would interrupt 1 running job on worker-1" in refusal(local, "up", "--no-internal")
    parallel = local.submit.script(UNTIL_GO, "universe = parallel\nmachine_count = 2").wait_for_start(2)
    more = pool.owned_folder("more", ANN)
    for dry in ((), ("--dry-run",)):
        assert f"job {parallel.id}, which runs on several nodes" in refusal(local, "share", "add", more, *dry)
    local("user", "add", "carl")
    local("up", "--memory", "2G")  # new workers, under the same submit node

    def on_a_terminal(answer, *words):
        command = " ".join(map(str, (PROGRAM, *words, "--name", local.name)))
        return run("script", "-qec", command, "/dev/null", input=answer, check=False).stdout

    before = local.ids()
    assert "interrupts 2 running jobs of ann" in on_a_terminal("n\n", "down")
    assert "nothing was changed" in on_a_terminal("n\n", "share", "add", more, "--now") and local.ids() == before
    assert len(parallel.hosts()) == 2 and (ann.folder / "starts").read_text() == "started\n"
    assert "Interrupt them?" not in on_a_terminal("", "share", "add", more, "--now", "--yes")
    parallel.wait_for_start(4)
    wait_for("its second start", lambda: (ann.folder / "starts").read_text() == "started\n" * 2)
    assert sorted(local.ids()) == ["head", "submit", "worker-1"] and ann.tasks(job)[0]["state"] == "running"


def test_a_smaller_worker_strands_no_waiting_job(team):
    ann = team.desk()
    long_job(ann)
    waiting = ann.submit("--cpus", "4", "true")
    assert f"job {waiting} needs a worker with over 2 CPUs" in refusal(team.local, "up", "--env=NUM_CPUS=2")
    ann("cancel", waiting)
    team.local("up", "--env=NUM_CPUS=2")


def test_two_admins_at_once_and_commands_that_are_killed(team, pool):
    local, ann = team.local, team.desk()
    job = long_job(ann)
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda name: local("user", "add", name), ("carl", "dora")))
    assert {"carl", "dora"} < set(local.status()["options"]["user"])

    for number, event in enumerate(("rename", "destroy", "create", "start")):
        folder = pool.owned_folder(f"folder{number}", ANN)
        events = ["docker", "events", f"--filter=label=org.condorbox.pool={local.name}", "--filter=type=container"]
        with subprocess.Popen([*events, f"--filter=event={event}"], stdout=subprocess.PIPE) as watcher:
            with subprocess.Popen([PROGRAM, "share", "add", folder, "--name", local.name]) as command:
                watcher.stdout.readline()
                command.kill()
            watcher.kill()
        assert command.returncode == -signal.SIGKILL
        assert "the pool is without worker-1" in local("status").stdout
        local("user", "add", f"user{number}")
        assert Host(local, folder)("run", "pwd").stdout == f"{folder}\n" and local.status()["problems"] == []
    assert_it_ran_once(ann, job)


def test_the_job_of_a_draining_worker_that_dies_runs_again(team):
    """As after a reboot. Nothing starts that worker again, and its job's lease is two hours."""
    local, ann = team.local, team.desk()
    long_job(ann)
    local("up", "--memory", "2G")
    with exclusive("remove"):
        docker("kill", f"{local.name}-worker-1_draining")
    wait_for("its second start", lambda: (ann.folder / "starts").read_text() == "started\n" * 2, 300)
