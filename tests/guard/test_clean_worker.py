"""What a job does to its worker ends with the job."""

import pytest

from tests.support import soak
from tests.support.nodes import IDLE, NODE, UNTIL_GO
from tests.support.pools import NON_ROOT, Pool
from tests.support.shell import docker, wait_for

PLACES = "/tmp /var/tmp /dev/shm /run/lock /var/lib/htcondor/run/tmp"
LEAVE = """
    umask {umask}
    for place in {places}; do echo secret >$place/left; mkdir -p $place/left-tree/in; chmod 0 $place/left-tree; done
    touch /dev/mqueue/left
    ipcmk -M 4096 -S 1 -Q >/dev/null
    """
FIND = "ls -d {} 2>/dev/null; tail -qn +2 /proc/sysvipc/*; true"
SHARED = {"SHARED_DIRS": "/work", "SUBMIT_USER": "alice:1201"}


def leftovers(places):
    return FIND.format(" ".join(f"{place}/left*" for place in [*places.split(), "/dev/mqueue"]))


@pytest.fixture(scope="module")
def site():
    """It mounts a folder that anyone can write to."""
    with Pool(env={"_CONDOR_POLLING_INTERVAL": "1"}) as pool:
        hook = pool.mount("/root/config/pre-exec.sh", "echo kept >/tmp/the-images")
        results = f"--volume={pool.owned_folder('results', 0, 0o777)}:/results"
        state = soak.small_volume(pool, "state")
        yield pool.start("mini", options=[hook, results, state, "--pids-limit=300"]).wait_until_ready()


def test_nothing_that_a_job_leaves_reaches_the_next(site):
    places = PLACES
    first = site.script(LEAVE.format(umask="077", places=places) + f"echo mine >/results/out; {leftovers(places)}")
    assert len(first.output().splitlines()) == 2 * len(places.split()) + 4
    assert site.script(leftovers(places) + "; cat /results/out /tmp/the-images").output().split() == ["mine", "kept"]


@pytest.mark.neighbours
def test_a_running_jobs_files_stay_when_another_ends(site):
    shares = "mkdir -pm 777 /tmp/common; echo $1 >/tmp/common/$1; while [ ! -e /tmp/$1-go ]; do sleep 0.3; done"
    one, other = (site.script(f"{shares}; ls /tmp/common", f"arguments = {name}") for name in ("one", "other"))
    wait_for("both files", lambda: site.sh("ls /tmp/common", check=False).split() == ["one", "other"])
    site.sh("touch /tmp/one-go")
    wait_for("one to go", lambda: site.sh("ls /tmp/common") == "other")
    site.sh("touch /tmp/other-go")
    assert other.output() == "other" and one.output().split() == ["one", "other"]
    wait_for("the folder to go", lambda: not site.sh("ls -d /tmp/common", check=False))


@pytest.mark.parametrize(
    "greed",
    [
        "dd if=/dev/zero of=big bs=1M",
        # It fails whole if anything else has written since df looked.
        pytest.param(
            "until fallocate -l $(df --output=avail . | tail -1)k big; do :; done; sleep 300",
            marks=pytest.mark.neighbours,
        ),
        pytest.param(
            "exec 3>big; rm big; while head -c 1M /dev/zero >&3; do :; done; sleep 300", marks=pytest.mark.neighbours
        ),
    ],
)
def test_a_job_that_fills_the_disk_is_held_and_the_worker_takes_the_next(site, greed):
    site.sh("rm -f /tmp/go")
    neighbour = site.script(f"head -c 20M /dev/zero >some; {UNTIL_GO}; rm some", "request_disk = 21M").wait_for_start()
    guilty = site.script(greed)
    assert "filled its worker's disk" in guilty.hold_reason()
    guilty.remove()
    site.sh("touch /tmp/go")
    assert neighbour.output() == "mini" and neighbour.hosts() == ["mini"]
    assert site.script("head -c 30M /dev/zero >more && rm more && echo next").output() == "next"


@pytest.mark.neighbours
@pytest.mark.parametrize(
    "bomb", ["(while :; do sleep 300 & done); exec sleep 300", "exec bash -c 'f() { f | f & }; f; sleep 300'"]
)
def test_a_job_that_forks_without_end_is_held(site, bomb):
    """The loop is in a subshell, since sh exits at its first failed fork, and the job would then end by itself."""
    site.sh("rm -f /tmp/go")
    neighbour = site.script(UNTIL_GO).wait_for_start()
    assert site.script("for n in $(seq 150); do sleep 1 & done; wait").output() == ""
    guilty = site.script(bomb)
    site.wait_for_log(f"stopping job {guilty.id}.0")  # until then, nobody could start a command there
    assert "too many processes" in guilty.hold_reason()
    guilty.remove()
    site.sh("touch /tmp/go")
    assert neighbour.output() == "mini" and site.ready()


@pytest.mark.neighbours
def test_an_owners_leftovers_go_when_their_last_job_there_ends(pool):
    pool.env |= SHARED
    work = pool.owned_folder("work", 1201)
    submit, worker = pool.up(1, options=[f"--volume={work}:/work"])["submit"], pool["worker1"]
    places = PLACES.rpartition(" ")[0]
    long = submit.script(UNTIL_GO + "; cat /tmp/left", "initialdir = /work\noutput = long.out").wait_for_status("2")
    submit.script(LEAVE.format(umask="022", places=places) + "touch /work/result", "initialdir = /work").wait()
    assert submit.script("cat /tmp/left 2>&1; true").output() == "cat: /tmp/left: Permission denied"
    worker.sh("touch /tmp/go")
    assert long.wait().read("/work/long.out").split() == ["worker1", "secret"]
    wait_for("the sweep", lambda: not worker.sh(leftovers(places), check=False))
    assert (work / "result").exists()


@pytest.mark.neighbours
def test_a_worker_that_is_not_root_clears_up_too(pool):
    pool.start("worker", options=[*NON_ROOT, "--tmpfs=/tmp"])
    submit, places = pool.up(0)["submit"], "/tmp /dev/shm"
    assert "/tmp/left" in submit.script(LEAVE.format(umask="077", places=places) + leftovers(places)).output()
    assert submit.script(leftovers(places)).output() == ""


@pytest.mark.neighbours
def test_a_worker_whose_disk_is_full_says_so_and_recovers(pool):
    volume = soak.small_volume(pool, "state")
    worker = pool.start("worker", options=[volume])
    submit = pool.up(0)["submit"]
    soak.fill(worker)
    wait_for("its report", lambda: "is full" in submit.sh("condor_status -af WorkerTrouble"))
    job = submit.script("hostname", "request_disk = 1")
    assert submit.diagnosis("worker worker takes no jobs: the volume at .* is full")
    assert not worker.ready() and "is full" in worker.run(NODE, "alive").stderr and job.each("JobStatus") == [IDLE]
    soak.free(worker)
    assert job.output() == "worker" and worker.wait_until_ready().run(NODE, "alive").returncode == 0


@pytest.mark.neighbours
def test_a_worker_starts_again_on_a_volume_that_a_job_has_filled(pool):
    volume = soak.small_volume(pool, "state")
    soak.keep_mounted(pool, volume)
    node = pool.start("mini", options=[volume]).wait_until_ready()
    node.script(UNTIL_GO).wait_for_start()
    node.freeze_supervisor()
    node.sh("cd /var/lib/htcondor/execute/dir_*/scratch; dd if=/dev/zero of=big bs=64k 2>/dev/null || true")
    docker("restart", "--time=0", node.container)
    assert node.wait_until_ready().script("echo next").output() == "next"


@pytest.mark.neighbours
def test_a_job_may_rename_the_folder_that_it_runs_in(pool):
    pool.env |= SHARED
    work = pool.owned_folder("work", 1201)
    node = pool.start("mini", options=[f"--volume={work}:/work"]).wait_until_ready()
    node.as_user("mkdir /work/running; echo input >/work/running/in")
    program = "executable = /bin/sh\narguments = \"-c 'pwd; cat; mv ../running ../done'\"\ninput = in"
    job = node.submit(f"{program}\ninitialdir = /work/running")
    assert job.output("/work/done/out").split() == ["/work/running", "input"] and job.history("NumJobStarts") == ["1"]
