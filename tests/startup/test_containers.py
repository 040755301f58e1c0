"""What engines and bases do to a container: each case works, or stops at once with the cause."""

import re

import pytest

from tests.support.nodes import NODE
from tests.support.parts import in_part
from tests.support.pools import NON_ROOT
from tests.support.shell import docker


@pytest.mark.parametrize(
    ("options", "env", "offer"),
    [
        (["--cpus=1", "--memory=512m"], {}, "1 448"),
        (["--cpus=0.5", "--memory=2g"], {}, "1 1946"),
        (["--cpuset-cpus=0"], {"MEMORY": "4Gi\r"}, "1 4096"),
        (["--cpus=1", "--memory=512m"], {"NUM_CPUS": "8", "MEMORY": "4096"}, "8 4096"),
    ],
)
def test_a_worker_offers_what_it_has(pool, options, env, offer):
    assert pool.start("mini", options=options, env=env).wait_until_ready().sh("condor_status -af Cpus Memory") == offer


@pytest.mark.parametrize(
    "options",
    [
        ["--network=none", *NON_ROOT],
        *in_part(
            "bases",
            ["--network=none"],
            ["--user=77:0", "--cap-drop=ALL"],
            ["--user=65534"],
            ["--read-only"],
            ["--ulimit=nofile=256:256"],
            ["--init", "--tty", "--env=TZ=Asia/Tokyo", "--workdir=/root"],
            ["--tmpfs=/var/lib/htcondor:exec,size=200m", "--pids-limit=64"],
        ),
        [
            "--env=LD_PRELOAD=/lib/absent.so",
            "--env=PYTHONHOME=/x",
            "--env=OPENSSL_CONF=/etc/passwd",
            "--env=LANG=xx_XX",
        ],
    ],
    ids=" ".join,
)
def test_mini_runs_a_job(pool, options):
    network = {"network": "none"} if "--network=none" in options else {}
    node = pool.start("mini", secret="", options=[o for o in options if o != "--network=none"], **network)
    # Ready means that a submit works at once.
    job = node.wait_until_ready().script("echo done")
    assert job.output() == "done" and job.history("Owner") == ["user1"]
    assert node.run(NODE, "alive").returncode == 0 and node.doctor() == "No problems found."
    assert node.stop() == 0


def test_mini_is_closed_to_outsiders_and_its_jobs_may_not_submit(pool):
    mini = pool.start("mini", secret="").wait_until_ready()
    assert pool.start("worker", env={"CONDOR_HOST": mini.address}).diagnosis("is not reachable")
    assert (
        mini.script("condor_submit executable=/bin/true -queue 1 >/dev/null 2>&1 || echo refused").output() == "refused"
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--cap-drop=ALL"], "lacks the capabilities CHOWN"),
        (["--ulimit=nofile=64:64"], "limit on open files is 64"),
        (["--tmpfs=/var/lib/htcondor"], "noexec"),
        (["--tmpfs=/var/lib/htcondor:exec,size=1m"], "is full"),
        (["--volume=/usr/share:/var/lib/htcondor:ro"], "cannot write to /var/lib/htcondor"),
        (["--memory=80m"], "leaves nothing for jobs"),
        (["--user=1234", "--env=SUBMIT_USER=a,b"], "several accounts"),
        (["--env=OS_IMAGE=image\\"], "OS_IMAGE=.* holds a backslash"),
        (["--env=MEMORY=lots"], "MEMORY='lots' is not a size"),
        (["--env=SUBMIT_NAME=a\nALLOW_WRITE = *"], "SUBMIT_NAME=.* control character"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_start_stops_with_one_line(pool, options, cause):
    done = pool.once("mini", options=options, check=False)
    assert done.returncode == 1
    assert re.fullmatch(f"condorbox: .*{cause}.*\n", done.stdout + done.stderr)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("/etc/condor/config.d/50-mine.conf", "this is not config\n"),
        ("/root/config/50-mine.conf", "if\n"),
        ("/root/config/pre-exec.sh", "exit 3\n"),
        ("/docker-init/htcondor/condor_init_config.sh", "false\n"),
    ],
)
def test_a_broken_config_or_hook_is_named(pool, path, content):
    done = pool.once("mini", options=[pool.mount(path, content)], check=False)
    assert done.returncode == 1 and path in done.stderr.splitlines()[-1]


def test_the_users_config_wins(pool):
    mine = pool.mount("/etc/condor/config.d/00-mine.conf", "NUM_CPUS = 9\r\nMEMORY = 1000\r\n")
    node = pool.start("mini", options=[mine], env={"_CONDOR_MEMORY": "5000"}).wait_until_ready()
    assert node.sh("condor_status -af Cpus Memory") == "9 5000"
    assert "slot1_9:" in node.sh("cat /etc/passwd")


def test_the_queue_and_homes_outlive_the_container_and_its_base(pool):
    volume = pool.volume("state")
    first = pool.start("mini", "first", options=[volume], env={"SUBMIT_USER": "alice,bob"}).wait_until_ready()
    job = first.script("echo kept", "hold = true")
    rival = pool.once("mini", options=[volume], check=False)
    assert "another node is using /var/lib/htcondor" in rival.stderr
    assert first.stop() == 0

    env = {"SUBMIT_USER": "alice,carol,bob", "HTCONDOR_USER": "nobody"}
    job.node = pool.start("mini", "second", base="el9", options=[volume], env=env).wait_until_ready()
    job.sh(f"condor_release {job.id}")
    assert job.output() == "kept"
    assert job.node.sh("cd /var/lib/htcondor/home; stat -c %U *").split() == ["alice", "bob", "carol"]
    job.node.stop()
    assert "/var/lib/htcondor" in pool.once("mini", options=[volume, "--user=1234"], check=False).stderr


@pytest.mark.bases
def test_a_container_restarts_and_its_logs_stay_bounded(pool):
    node = pool.start("mini", env={"_CONDOR_MAX_DEFAULT_LOG": "8000"}).wait_until_ready()
    docker("restart", node.container)
    assert node.wait_until_ready().script("true", queue="queue 8").output() == ""
    sizes = dict(map(str.split, node.sh("cd /var/lib/htcondor/log; stat -c '%n %s' *").splitlines()))
    assert [name for name, size in sizes.items() if int(size) > 12000] in ([], ["ProcLog"])  # which stops at 1 MB
    assert "StarterLog.old" in node.sh("ls /var/lib/htcondor/log")
    # That burst can rotate so small a log twice between two looks, so a later job shows that it is still copied.
    node.wait_for_log(f"StarterLog: .*Job {node.script('true').id}.0 set to execute")


def test_a_short_password_and_a_non_root_node_with_the_password_are_warned_of(pool):
    worker = pool.start("worker", secret=pool.mount("/run/secrets/poolpasswd", "abc\n"), options=NON_ROOT)
    assert worker.wait_for_log("warning: the password .* is short")
    assert worker.wait_for_log("warning: .* its jobs can read the pool password")
