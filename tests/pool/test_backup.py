"""backup, restore and release, and a queue whose file is damaged."""

import io
import json
import os
import re
import signal
import socket
import subprocess
import tarfile

import pytest

from condorbox.rules import backups as file_format
from tests.support import backups, bases, mini
from tests.support.backups import Contents, lets_in, listing, queue
from tests.support.desks import Inside
from tests.support.images import SCRATCH, image
from tests.support.local import PROGRAM, Local
from tests.support.nodes import HELD, IDLE, NODE, RUNNING, SCHEDD, UNTIL_GO
from tests.support.pools import Container
from tests.support.shell import condorbox, docker, run, wait_for

pytestmark = pytest.mark.daily

QUEUE = "/var/lib/htcondor/spool/job_queue.log"
ODD_FILES = r"""mkdir odd; cd odd; echo text >"$(printf 'line\nbreak')"; echo text >"$(printf 'not\377utf8')"
    echo text >-dash; echo text >$(printf %0200d 7); echo one >first; ln first second; chmod 4711 first
    ln -s /etc/passwd outside; ln -s ../nowhere broken; mkfifo pipe
    mkdir closed; echo in >closed/file; chmod 500 closed
    mkdir -p spool run; echo mine >spool/history; echo mine >run/file
    truncate -s 300M sparse; echo middle >>sparse; truncate -s 600M sparse"""


@pytest.fixture
def copy(local):
    yield (pool := Local(f"{local.name}-copy"))
    print(*pool("logs", "submit", check=False).stdout.splitlines()[-60:], sep="\n")
    pool("down", "--delete")


def node(pool, host):
    return Container(f"{pool.name}-{host}", host)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def refusal(done):
    (line,) = re.findall("^condorbox: .*", done.stderr, re.MULTILINE)
    assert done.returncode == 1 and done.stderr.endswith(f"{line}\n")
    return line


def belongings(pool):
    kinds = (("volume", "ls"), ("ps", "-a"))
    labels = (f"--filter=label=org.condorbox.{kind}={pool.name}" for kind in ("pool", "helper"))
    return sorted(name for label in labels for kind in kinds for name in docker(*kind, "-q", label).split())


def test_a_running_pool_comes_back_under_another_name_with_all_that_it_had(local, copy, tmp_path):
    base = mini.derive(bases.image("musl"), f"{SCRATCH}{local.name}/base:1", "VOLUME /data", tmp_path)
    (config := tmp_path / "lab.conf").write_text("Room = B12\n")
    options = ["--user=ann", "--user=bob", "--env=WORD=hush-1234", "--env=NUM_CPUS=2", f"--config={config}"]
    local("up", "--base", base, "--internal", "--listen", free_port(), *options)
    submit, head, file = local.submit, node(local, "head"), tmp_path / "lab.backup"
    assert submit.script("echo done").output() == "done"
    running = submit.script(UNTIL_GO).wait_for_start()
    submit.as_user(ODD_FILES)
    submit.sh("echo kept >/data/file")
    token, revoked = (submit.sh(f"{NODE} token {user}") for user in ("ann", "bob"))
    local("revoke", "bob")
    wait_for("ann to be charged", lambda: backups.usage(head).get("ann"))
    before, nodes = Contents.of(submit, head), local.ids()

    said = local("backup", file, env=os.environ | {"SUDO_UID": "1234", "SUDO_GID": "1235"}, umask=0)
    facts = file.stat()
    assert (facts.st_mode & 0o777, facts.st_uid, facts.st_gid) == (0o600, 1234, 1235) and facts.st_size < 10**7
    assert "warning" not in said.stderr and local.ids() == nodes and not list(tmp_path.glob("*.partial"))
    assert run("tar", "-xOf", file, "homes/ann/odd/closed/file").stdout == "in\n"
    assert "overwrites nothing" in refusal(local("backup", file, check=False)) and file.stat().st_ino == facts.st_ino
    assert "overwrites none" in refusal(condorbox("restore", file, check=False))

    said = condorbox("restore", file, env=os.environ | {"CONDORBOX_POOL": copy.name}).stdout
    assert "Holding 1 job," in said and f"condorbox release --name {copy.name}" in said
    states = {pool["name"]: pool["state"] for pool in json.loads(condorbox("list", "--json").stdout)["pools"]}
    assert (states[local.name], states[copy.name]) == ("up", "down")
    assert "is in use" in refusal(copy("up", check=False))
    copy("up", "--listen", free_port())
    before.check(copy.submit, node(copy, "head"), tokens=[token])
    assert not lets_in(copy.submit, revoked)
    assert copy.submit.as_user("cat /data/file; echo $WORD; condor_config_val Room").split() == [
        "kept",
        "hush-1234",
        "B12",
    ]
    assert int(copy.submit.as_user("du -k odd/sparse").split()[0]) < 1000
    volumes = docker("volume", "ls", "-q", f"--filter=label=org.condorbox.pool={copy.name}").split()
    labels = [each["Config"]["Labels"] for each in copy.inspect().values()]
    assert "hush-1234" not in docker("volume", "inspect", *volumes) + json.dumps(labels)
    assert "waits for the admin's condorbox release" in copy("doctor", check=False).stdout

    node(local, "worker-1").sh("touch /tmp/go")
    assert running.output() == "worker-1" and running.hosts() == ["worker-1"]


def test_restored_jobs_of_every_kind_wait_for_the_admin_and_the_originals_run_on(local, copy, tmp_path):
    local.first_up("--env=NUM_CPUS=4")
    submit, file = local.submit, tmp_path / "lab.backup"
    jobs = {"parallel": submit.script(UNTIL_GO, "universe = parallel\nmachine_count = 2").wait_for_start(2)}
    jobs["plain"] = submit.script(UNTIL_GO).wait_for_start()
    jobs["local"] = submit.script(UNTIL_GO, "universe = local").wait_for_status(RUNNING)
    flow = submit.script(UNTIL_GO, "output = $(JOB:plain).out")
    flow.remove()
    flow.sh("printf 'JOB A job.sub\\nJOB B job.sub\\nPARENT A CHILD B\\n' >two.dag; condor_submit_dag two.dag")
    wait_for(
        "node A to run", lambda: submit.sh("condor_q -all -constraint 'JobStatus == 2' -af DAGNodeName | grep A || :")
    )
    jobs["waiting"] = submit.script("hostname")
    jobs["sweep"] = submit.script("hostname", "max_idle = 2\noutput = out.$(Process)", queue="queue 6")
    held = submit.script("hostname", "hold = true")
    eager = submit.script("hostname", "hold = true\nperiodic_release = MayGo =?= true")
    jobs["sweep"].wait_for_status(IDLE, IDLE)
    before = queue(submit)
    local("backup", file)

    copy("restore", file)
    copy("up")
    copy.submit.sh(f"condor_qedit {eager.id} MayGo true")
    # A new job runs, and is released by its own policy. So the schedd has had its chance to start the others.
    assert copy.submit.script("echo new", "hold = true\nperiodic_release = true").wait_for_start().output() == "new"
    assert queue(copy.submit) == dict.fromkeys(before, HELD)
    assert not copy.submit.sh(f"grep -iE '^103 ({'|'.join(before)}) [a-z]*claimid' {QUEUE} || :")
    assert queue(submit) == before

    for pool in (local, copy):
        for host in ("worker-1", "submit"):
            node(pool, host).sh("touch /tmp/go")
    assert jobs["plain"].output() == "worker-1" and len(jobs["plain"].hosts()) == 1
    assert jobs["parallel"].wait().history("NumShadowStarts") == ["1"]

    assert copy("release").stdout == f"Released {len(before) - 2} jobs.\n"
    wait_for("only the held job to be left", lambda: queue(copy.submit) == {f"{held.id}.0": HELD}, 240)
    for job in (*jobs.values(), eager, flow):
        job.node = copy.submit
    assert {code for job in (*jobs.values(), eager) for code in job.history("ExitCode")} == {"0"}
    assert jobs["sweep"].read("out.*").split() == ["worker-1"] * 6
    assert flow.read("A.out B.out").split() == ["worker-1"] * 2
    assert copy("release").stdout == "Released 0 jobs.\n"


def test_a_backup_is_whole_while_jobs_end_and_files_change(local, copy, tmp_path):
    local.first_up("--env=NUM_CPUS=4")
    churn = """mkdir churn; cd churn; while :; do
        for n in $(seq 30); do mkdir -p d$n; head -c 2000000 /dev/zero >d$n/file; done; : >d1/file; rm -r d*; done"""
    desk = Inside(local.submit)
    docker("exec", "-d", local.submit.container, NODE, "shell", "sh", "-c", churn)
    job = desk.submit("--array", "1-600", "--", "true")
    wait_for("some tasks to end", lambda: local.submit.sh("condor_history -limit 10 -af ProcId").count("\n") == 9)
    for number in range(3):
        local("backup", tmp_path / f"{number}.backup")
    local("down", "--delete")
    copy("restore", tmp_path / "2.backup")
    copy("up")
    tasks = Inside(copy.submit).tasks(job)
    assert len(tasks) == 600 and {task["state"] for task in tasks} == {"succeeded", "held"}
    assert all("admin's condorbox release" in task["reason"] for task in tasks if task["state"] == "held")
    assert "condorbox retry" not in Inside(copy.submit)("jobs", job).stdout


def crafted(path, manifest, *members):
    """A file with a right checksum, and these members: each a name, a kind, and a link's target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, kind, target in members:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, target
            tar.addfile(entry)
    path.write_bytes(b"".join(file_format.sealed([manifest.member(), buffer.getvalue()])))
    return path


def test_a_bad_file_or_a_killed_command_leaves_nothing_in_the_way(local, copy, tmp_path):
    (share := tmp_path / "share").mkdir()
    local.first_up("--user=ann:1500", f"--share={share}:/work")
    local.submit.as_user("head -c 400000000 /dev/zero >large")
    homes, file = listing(local.submit), tmp_path / "lab.backup"
    local("down")

    def kill_at(pool, command, condition):
        with subprocess.Popen([PROGRAM, command, file, "--name", pool.name]) as process:
            wait_for(f"the {command} to be under way", condition, pause=0.02)
            process.kill()
        assert process.returncode == -signal.SIGKILL

    kill_at(local, "backup", lambda: any(each.stat().st_size for each in tmp_path.glob("*.partial")))
    assert not file.exists()
    local("backup", file)
    assert not docker("ps", "-aq", f"--filter=label=org.condorbox.helper={local.name}")

    whole = file.read_bytes()
    wrong = {
        "damaged or cut short": (whole[:-1], whole[:-512], whole[: 10**8], whole[: 10**8] + b"x" + whole[10**8 + 1 :]),
        "from a newer condorbox": (whole[: 10**6].replace(b'{"format": 1', b'{"format": 2', 1),),
        "is not a condorbox backup": (b"", b"some text\n" * 100),
    }
    for cause, content in ((cause, content) for cause, contents in wrong.items() for content in contents):
        (bad := tmp_path / "bad").write_bytes(content)
        assert cause in refusal(copy("restore", bad, check=False)) and not belongings(copy)

    kill_at(copy, "restore", lambda: docker("ps", "-q", f"--filter=label=org.condorbox.helper={copy.name}"))
    assert "was cut short" in refusal(copy("up", check=False))
    assert re.search(f"{copy.name} +half restored", condorbox("list").stdout)
    share.rename(moved := tmp_path / "moved")
    assert f"{share} is missing" in copy("restore", file).stdout
    assert "which is gone" in refusal(copy("up", check=False))
    copy("up", f"--share={moved}:/work")
    assert listing(copy.submit) == homes


def test_a_hostile_file_writes_nothing_outside_its_volumes(pool):
    outside, volumes = pool.owned_folder("outside", 0), pool.owned_folder("volumes", 0)
    (outside / "job_queue.log").write_text("107 1 CreationTimestamp 1\n")
    (volumes / "submit").mkdir()
    plain, link = tarfile.REGTYPE, tarfile.SYMTYPE

    def restore(*members):
        file = crafted(pool.folder / "file", file_format.Manifest(["submit"]), *members)
        mounts = (f"--volume={outside}:/outside", f"--volume={volumes}:/volumes")
        with file.open("rb") as stdin:
            words = ("--rm", "-i", "--network=none", *mounts, image("init", "musl"), "restore", "/volumes")
            return run("docker", "run", *words, stdin=stdin, check=False)

    attempts = [
        [("submit/../../outside/new", plain, "")],
        [("/outside/new", plain, ""), ("other/new", plain, "")],
        [("submit/door", link, "/outside"), ("submit/door/new", plain, "")],
        [("submit/door", link, "../../outside"), ("submit/door/new", plain, "")],
        [("submit/twin", tarfile.LNKTYPE, "/outside/job_queue.log")],
        [("submit/spool", link, "/outside")],
    ]
    facts = (outside / "job_queue.log").stat()
    for members in attempts:
        assert refusal(restore(*members)), members
        assert (
            os.listdir(outside) == ["job_queue.log"] and (outside / "job_queue.log").stat().st_ctime == facts.st_ctime
        )
        assert os.listdir(volumes) == ["submit"] and os.listdir(volumes / "submit") == [".half-restored"]
    state = [f"--volume={volumes}/submit:/var/lib/htcondor"]
    assert "did not end" in pool.once("mini", options=state, base="musl", check=False).stderr

    assert restore(("submit/new", plain, ""), ("submit/door", link, "/outside")).returncode == 0
    assert sorted(os.listdir(volumes / "submit")) == ["door", "new"]
    assert "overwrites nothing" in refusal(restore(("submit/other", plain, "")))


def test_doctor_names_a_damaged_queue_and_repair_is_the_way_back(local):
    local.first_up()
    submit = local.submit
    assert submit.script("echo done").output() == "done"
    running = submit.script(UNTIL_GO).wait_for_start()
    waiting = [submit.script("hostname", "requirements = Machine == Where") for _ in range(5)]
    # In the middle of the fourth one's records.
    at = f"$(sed '/^103 0*{waiting[3].id}[.]-1 Cmd /q' {QUEUE} | wc -c)"
    zeros = f"dd if=/dev/zero of={QUEUE} bs=1 count=512 seek={at} conv=notrunc"

    def diagnosis():
        done = local("doctor", check=False)
        assert done.returncode == 1 and "`condorbox repair`" in done.stdout, done
        return done.stdout

    def wait_for_the_schedd():
        wait_for("the schedd", lambda: submit.run("condor_q").returncode == 0)

    assert "is not damaged" in local("repair").stdout
    before = queue(submit)
    submit.sh(zeros)
    assert re.search(r"job_queue.log is damaged: line \d+ is no record", diagnosis())
    assert "Nothing is lost" in local("repair").stdout
    assert queue(submit) == before and "is damaged" not in submit.doctor()

    submit.sh(f"kill -STOP {SCHEDD}; {zeros}; kill -9 {SCHEDD}")
    assert "is no record" in diagnosis()
    said = local("repair").stdout
    assert re.search(rf"Jobs.* {waiting[3].id}\b.* next to the damage", said), said
    wait_for_the_schedd()
    left = queue(submit)
    assert left.pop(f"{running.id}.0") == RUNNING and set(left.values()) == {HELD} and len(left) >= 3
    submit.sh("""condor_qedit -constraint true Where '"worker-1"'""")
    local("release")
    node(local, "worker-1").sh("touch /tmp/go")
    assert running.output() == "worker-1" and len(running.hosts()) == 1
    wait_for("the others to run", lambda: not queue(submit))
    assert waiting[0].read() == "worker-1"

    last = submit.script("hostname", "hold = true")
    docker("stop", submit.container)
    state = f"--volume={local.name}-submit:/var/lib/htcondor"
    docker("run", "--rm", "--network=none", state, image("init", "musl"), "/bin/sh", "-c", f": >{QUEUE}")
    docker("start", submit.container)
    wait_for(
        "the master to try twice",
        lambda: (
            submit.sh("grep -c 'SCHEDD.* exited with status 1' /var/lib/htcondor/log/MasterLog", check=False)
            not in ("", "0", "1")
        ),
    )
    assert "missing, empty" in diagnosis() and submit.run("condor_q").returncode
    assert "back as it was" in local("repair").stdout
    wait_for_the_schedd()
    assert queue(submit) == {f"{last.id}.0": HELD}
    assert int((new := submit.script("hostname")).id) > int(last.id) and new.output() == "worker-1"
