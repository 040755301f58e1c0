"""Jobs are judged by the memory that they hold. Each honest job has a twin that is stopped."""

import pytest

from tests.support.nodes import UNTIL_GO
from tests.support.pools import NON_ROOT, Pool
from tests.support.shell import wait_for

LIMIT = ["--memory=1g", "--memory-swap=1g"]  # of which jobs are offered 960 MiB
HOLD = "block = b'x' * ({} << 20)\n"
WAIT = "open('/tmp/holding', 'w')\nwhile not os.path.exists('/tmp/go'): time.sleep(0.1)\n"
MEET = "open(f'/tmp/met-{os.getpid()}', 'w')\nwhile not os.path.exists('/tmp/part'): time.sleep(0.1)\n"
SURVEYS = "time.sleep(5)\n"  # long enough to be measured twice


@pytest.fixture(scope="module")
def site():
    with Pool(env={"NUM_CPUS": "4", "_CONDOR_POLLING_INTERVAL": "1"}) as pool:
        yield pool.start("mini", options=[*LIMIT, "--shm-size=1g"]).wait_until_ready()


def ran_once_and_unheld(job):
    return job.output() == "" and job.history("NumJobStarts", "NumHolds ?: 0") == ["1 0"]


def test_memory_that_forks_share_counts_once(site):
    forks = (
        "import multiprocessing\ndef work(_):\n    {}\n    time.sleep({})\nmultiprocessing.Pool(4).map(work, range(4))"
    )
    honest = site.python(HOLD.format(200) + forks.format("pass", 5), "request_memory = 256")
    sleeps = site.script("for n in $(seq 150); do sleep 5 & done; wait", "request_memory = 64")
    mapped = "import mmap\nopen('f', 'wb').truncate(300 << 20)\nm = mmap.mmap(os.open('f', os.O_RDWR), 0); m[::4096]\n"
    reader = site.python(mapped + SURVEYS + "os.unlink('f')", "request_memory = 64")
    assert all(map(ran_once_and_unheld, (honest, sleeps, reader)))
    guilty = site.python(forks.format(HOLD.format(110).strip(), 300), "request_memory = 256")
    assert "far more memory than its request_memory" in guilty.hold_reason()
    assert guilty.each("HoldReasonSubCode") == ["102"]


def test_a_signal_alone_proves_nothing(site):
    job = site.script("timeout -s KILL 0.1 sleep 9", "max_retries = 1").wait()
    assert job.history("ExitCode", "NumJobStarts", "NumHolds ?: 0") == ["137 2 0"]


def test_a_job_with_no_request_has_what_is_free(site):
    assert ran_once_and_unheld(site.python(HOLD.format(500) + SURVEYS))
    assert "Run it on a larger worker" in site.python(HOLD.format(3000)).hold_reason()


@pytest.mark.neighbours
def test_files_in_shared_memory_count(site):
    write = "dd if=/dev/zero of=/dev/shm/mine bs=1M count={}; sleep {}"
    assert ran_once_and_unheld(site.script(write.format(100, 5), "request_memory = 128"))
    assert "far more memory" in site.script(write.format(300, 300), "request_memory = 128").hold_reason()
    assert site.sh("ls /dev/shm") == ""


@pytest.mark.neighbours
def test_dagman_retries_a_node_that_was_killed(site):
    job = site.script("[ $1 = 1 ] || timeout -s KILL 0.1 sleep 9", "arguments = $(try:1)").wait()
    job.sh("""printf 'JOB A job.sub\\nVARS A try="$(RETRY)"\\nRETRY A 1\\n' >a.dag; condor_submit_dag a.dag""")
    job.sh("condor_wait -wait 90 a.dag.dagman.log")
    assert "return value 137" in job.read("log") and "EXITING WITH STATUS 0" in job.read("a.dag.dagman.out")


@pytest.mark.neighbours
def test_retry_request_memory_works_with_our_verdict(site):
    job = site.python(HOLD.format(300) + SURVEYS, "request_memory = 128\nretry_request_memory = 512")
    assert job.output() == "" and job.history("RequestMemory", "NumJobStarts") == ["512 2"]


@pytest.mark.neighbours
def test_a_parallel_job_is_held_too(site):
    description = (
        'universe = parallel\nmachine_count = 2\nrequest_memory = 128\n+ParallelShutdownPolicy = "WAIT_FOR_ALL"'
    )
    second = "if os.environ['_CONDOR_PROCNO'] == '1': " + HOLD
    # It may use what the first node asked for, while that is there.
    honest = site.python(second.format(250).strip() + "; time.sleep(5); del block\n" + MEET, description)
    wait_for("both nodes", lambda: len(site.sh("ls /tmp | grep met-", check=False).split()) == 2)
    site.sh("touch /tmp/part")
    assert ran_once_and_unheld(honest)
    job = site.python(second.format(500) + "time.sleep(300)", description)
    assert "far more memory" in job.hold_reason()


@pytest.mark.neighbours
@pytest.mark.parametrize("options", [[], NON_ROOT], ids=["root", "non-root"])
def test_the_greedy_job_is_stopped_and_not_its_larger_neighbour(pool, options):
    worker = pool.start("worker", options=[*LIMIT, *options, "--tmpfs=/tmp"])
    submit = pool.up(0)["submit"]
    neighbour = submit.python(HOLD.format(620) + WAIT, "request_memory = 640")
    wait_for("its memory", lambda: worker.sh("ls /tmp/holding", check=False))
    # Under 1.5 times this request, and smaller than its neighbour, it takes all that is left.
    greedy = submit.python("blocks = [b'x' * (1 << 20) for _ in range(2000)]", "request_memory = 320\nrequest_cpus = 1")
    assert "MiB" in greedy.hold_reason()

    # One that chose nothing is not blamed either. It comes back when there is room.
    unsized = submit.python("blocks = [b'x' * (1 << 20) for _ in range(450)]")
    wait_for("a larger request", lambda: int(unsized.each("RequestMemory")[0]) > 450)
    worker.sh("touch /tmp/go")
    assert neighbour.output() == unsized.output() == ""
    assert neighbour.history("NumHolds ?: 0") == unsized.history("NumHolds ?: 0") == ["0"]


@pytest.mark.neighbours
def test_a_job_that_the_kernel_picks_runs_again_unblamed(pool):
    worker = pool.start("worker", options=LIMIT)
    submit = pool.up(0)["submit"]
    other = submit.script(UNTIL_GO)
    job = submit.python(HOLD.format(600) + WAIT, "request_memory = 640")
    wait_for("its memory", lambda: worker.sh("ls /tmp/holding", check=False) and other.hosts())
    worker.run("python3", "-c", HOLD.format(500))  # no job's doing
    job.wait_for_start(2)
    worker.sh("touch /tmp/go")
    assert job.output() == "" and job.history("NumHolds ?: 0") == ["0"] and other.output() == "worker"


@pytest.mark.neighbours
def test_a_job_whose_child_the_kernel_picks_runs_again(pool):
    worker = pool.start("worker", options=LIMIT)
    submit = pool.up(0)["submit"]
    other = submit.script(UNTIL_GO)
    code = f"import os, time\nprint('one', flush=True)\n{HOLD.format(600)}{WAIT}print('two')"
    files = {"w.py": code, "job.sh": "#!/bin/sh\npython3 w.py | wc -l\n"}
    job = submit.submit("executable = job.sh\ntransfer_input_files = w.py\nrequest_memory = 640", files)
    wait_for("its memory", lambda: worker.sh("ls /tmp/holding", check=False) and other.hosts())
    worker.run("python3", "-c", HOLD.format(500))  # no job's doing
    job.wait_for_start(2)
    worker.sh("touch /tmp/go")
    assert job.output() == "2" and job.history("NumHolds ?: 0") == ["0"]
    assert other.output() == "worker" and other.hosts() == ["worker"]
