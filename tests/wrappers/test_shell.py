"""A shell in a running job, and a look at its output, on bases that have no ssh."""

import os
import pty
import re
import select
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.nodes import NODE, UNTIL_GO
from tests.support.parts import in_part
from tests.support.pools import NON_ROOT, Pool
from tests.support.sharing import Visitor
from tests.support.shell import docker, wait_for

FACTS = 'echo "$(id -u) $PWD $HOME $COLOUR $PATH"'
PROGRAMS = "cat /proc/*/comm || true"  # one may end meanwhile
LISTENING = "netstat -ltn | awk '/LISTEN/ {print $4}' | sort"


@pytest.fixture(scope="module", params=["musl", *in_part("bases", "centos7", "debian12")])
def site(request):
    with Pool(request.param, {"SUBMIT_USER": "alice:1500,bob:1501", "SHARED_DIRS": "/data"}) as pool:
        pool.shared = pool.owned_folder("data", 1500)
        yield pool.up(1, options=[f"--volume={pool.shared}:/data"])


def as_(user, node, *command, **options):
    return node.run(NODE, "shell", "--user", user, *command, **options)


@contextmanager
def running(node, body="sleep 999", description=""):
    job = node.script(body, f"environment = \"COLOUR='sky blue' PATH=/mine:/usr/bin:/bin\"\n{description}")
    yield job.wait_for_start()
    job.sh(f"condor_rm {job.id}", check=False)


@contextmanager
def terminal(node, *command):
    """A function that types a line, and waits for a pattern."""
    ours, theirs = pty.openpty()
    words = ["docker", "exec", "-it", node.container, NODE, "shell", *command]
    shown = bytearray()

    def talk(line, pattern):
        os.write(ours, line.encode())
        while not (found := re.search(pattern, shown.decode())):
            assert select.select([ours], [], [], 90)[0], shown
            shown.extend(os.read(ours, 4096))
        return found

    with subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            yield talk
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours), os.close(theirs)


def test_the_owner_enters_a_job_and_another_user_does_not(site):
    submit, worker = site["submit"], site["worker1"]
    assert worker.run("/bin/sh", "-c", "command -v sshd").returncode
    with running(submit, body=f"{FACTS}; echo old >made; {UNTIL_GO} >/dev/null; rm /tmp/go") as job:
        ports = worker.sh(LISTENING)
        inside = as_("alice", submit, "condor_ssh_to_job", job.id, f"{FACTS}; echo new >made; exit 7")
        assert (inside.returncode, inside.stderr) == (7, "")
        assert inside.stdout == as_("alice", submit, "condor_tail", job.id).stdout
        assert re.fullmatch(r"5\d{4} /var/lib/htcondor/execute/\S+ \S+ sky blue /mine:\S+\n", inside.stdout)

        for tool in ("condor_ssh_to_job", "condor_tail"):
            refused = as_("bob", submit, tool, job.id, *["id"] * (tool != "condor_tail"))
            assert (refused.returncode, refused.stdout) == (1, "") and "is not authorized" in refused.stderr

        job.sh(f"echo sent >up; condor_ssh_to_job -ssh scp {job.id} up host:")
        job.sh(f"echo 'get up back' | condor_ssh_to_job -ssh 'sftp -b -' {job.id}")
        assert job.read("back") == "sent"
        with terminal(submit, "condor_ssh_to_job", job.id) as talk:
            talk("", r"This is slot1\S*@worker1")
            talk('echo "$(tty) $COLOUR"\n', "/dev/pts/[0-9]+ sky blue")
            assert worker.sh(LISTENING) == ports
            talk("touch /tmp/go; exit\n", "")
        assert job.output("made") == "new"
        assert job.sh("ls -A").split() == ["back", "err", "job.sh", "job.sub", "log", "made", "out", "up"]


@pytest.mark.daily
def test_an_interactive_job_lasts_as_long_as_its_shell(site):
    submit = site["submit"]
    description = "executable = fails\ntransfer_input_files = data\nqueue\n"
    own = submit.folder({"job.sub": description, "fails": "#!/bin/false\n", "data": "brought"})
    for command, look, seen in (
        (["condor_submit", "-interactive"], "echo $TMOUT", "7200"),
        (["--chdir", own, "condor_submit", "-interactive", "job.sub"], "cat data", "brought"),
    ):
        with terminal(submit, *command) as talk:
            job = talk("", r"(?s)cluster (\d+).*This is slot")[1]
            talk(f"{look}\n", seen)
            wait_for("the job to leave it to the shell", lambda: "await" not in site["worker1"].sh(PROGRAMS))
            assert submit.sh(f"condor_q {job} -af JobStatus") == "2"
            talk("exit\n", "")
        assert wait_for("its end", lambda: submit.sh(f"condor_history {job} -af JobStatus"), 30) == "4"  # noqa: B023
        assert f"Job {job}, interactive shell: succeeded" in submit.as_user(f"condorbox jobs {job}")


@pytest.mark.daily
@pytest.mark.parametrize("more", [[], ["-pool", "head"]])
def test_a_job_in_a_sandbox_is_followed_and_no_line_comes_twice(site, more):
    site["worker1"].sh("rm -f /tmp/read-*")
    body = "for n in 1 2 3 4; do echo $n; until [ -e /tmp/read-$n ]; do sleep 0.1; done; done"
    with running(site["submit"], body) as job, terminal(site["submit"], "condor_tail", "-f", job.id, *more) as talk:
        for n in "1234":
            shown = talk("", n).string
            site["worker1"].sh(f"touch /tmp/read-{n}")
    assert shown.split() == list("1234")


@pytest.mark.daily
def test_a_job_in_a_shared_folder_is_entered_and_followed_there(site):
    alice = Visitor(site["submit"], "alice", 1500, site.shared, "/data")
    job = alice.script(f"{FACTS}; until [ -e go ]; do sleep 0.2; done; echo last").wait_for_start()
    facts = job.sh(f"condor_ssh_to_job {job.id} '{FACTS}'")
    assert facts.startswith(f"1500 {job.folder} /var/lib/htcondor/home/alice ")
    assert job.sh(f"condor_tail -maxbytes 4 {job.id}") == facts[-3:]
    assert "outside sandbox" in alice.run("/opt/htcondor/libexec/condor_tail", job.id).stderr
    follow = f"condor_tail -f {job.id} | {{ read -r first; touch go; echo $first; cat; }}"
    assert job.sh(follow).split() == [*facts.split(), "last"]


@pytest.mark.outages
def test_a_job_that_cannot_be_entered_says_why(pool):
    """Also with one uid for all on the worker, and no shell in the submit node's base."""
    submit = pool.start("submit", base="nolibc")
    pool.start("worker", "worker1", base="musl", options=NON_ROOT)
    pool.up(1, base="musl")
    waiting = submit.script("true", "requirements = false")
    assert as_("user1", submit, "/opt/htcondor/libexec/condor_ssh_to_job", waiting.id).stderr.startswith("(Use -auto")
    for tool in ("condor_ssh_to_job", "condor_tail"):
        assert f"job {waiting.id}.0 has not started" in as_("user1", submit, tool, waiting.id).stderr
    waiting.sh(f"condor_hold {waiting.id}")
    assert "is not running" in as_("user1", submit, "condor_tail", waiting.id, timeout=30).stderr
    with running(submit) as job:
        entered = as_("user1", submit, "condor_ssh_to_job", job.id, "id -u")
        assert (entered.stdout, entered.stderr) == ("1234\n", "")
        docker("pause", pool["worker1"].container)
        assert "@worker1, which does not answer" in as_("user1", submit, "condor_ssh_to_job", job.id, timeout=60).stderr
        docker("unpause", pool["worker1"].container)


@pytest.mark.daily
def test_a_parallel_jobs_first_node_and_a_local_job(site):
    submit = site["submit"]
    with running(submit, "echo here; sleep 999", "universe = parallel\nmachine_count = 2") as job:
        assert job.sh(f"condor_ssh_to_job {job.id}.0.0 'echo $_CONDOR_PROCNO'") == "0"
        assert "only the first node" in as_("alice", submit, "condor_ssh_to_job", f"{job.id}.0.1").stderr
    with running(submit, "echo here; sleep 999", "universe = local") as job:
        assert job.sh(f"condor_ssh_to_job {job.id} pwd") == job.folder
        assert job.sh(f"condor_tail {job.id}") == "here"
