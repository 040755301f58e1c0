"""condor_torchrun with real PyTorch, on workers that cannot look each other up."""

import re

import pytest

from tests.support import gpus
from tests.support.desks import Inside
from tests.support.nodes import Job
from tests.support.pools import Pool
from tests.support.sharing import Visitor
from tests.support.shell import REPO, wait_for

pytestmark = pytest.mark.science
ALICE, WORK, WORKERS = 2001, "/work", ("worker1", "worker2")
# The example, but its first run stays at step 350, with its ranks still talking.
HALTING = """
import itertools, pathlib, time, torch, train
from torch.optim.optimizer import register_optimizer_step_pre_hook
steps = itertools.count(1)
def halt(*_):
    if next(steps) == 350:
        pathlib.Path("/tmp/halted").touch()
        while True:
            torch.distributed.barrier()
            time.sleep(0.1)
if not train.newest_checkpoint():
    register_optimizer_step_pre_hook(halt)
train.main()
"""


def start_worker(pool, name, options=(), **settings):
    """It has no name server, and its own name leads to loopback."""
    hosts = f"127.0.0.1 localhost\n127.0.1.1 {name}\n{pool['head'].address} head\n"
    nameless = [pool.mount("/etc/hosts", hosts), pool.mount("/etc/resolv.conf", "nameserver 127.0.0.1\n")]
    return pool.start("worker", name, options=[pool.share, *nameless, *options], **settings)


@pytest.fixture(scope="module")
def site():
    with Pool("pytorch", env={"SHARED_DIRS": WORK}) as pool:
        pool.work = pool.owned_folder("work", ALICE)
        pool.share = f"--volume={pool.work}:{WORK}"
        pool.start("head")
        pool.start("submit", options=[pool.share], env={"SUBMIT_USER": f"alice:{ALICE}"})
        for name in WORKERS:
            start_worker(pool, name)
        yield pool.wait()


def report(job):
    """The example's lines, without gloo's."""
    return re.findall(r"\d ranks with \w+, from step \d+|step \d+: .*|the weights .*", job.output("train.out"))


@pytest.fixture(scope="module")
def undisturbed(site):
    job = site["submit"].example("torch", "train.sub")
    lines = report(job)
    assert job.hosts() == list(WORKERS)
    return lines


def torch_job(site, arguments, files=None, extra="request_cpus = 2"):
    description = f"""
        universe = parallel
        executable = /opt/htcondor/bin/condor_torchrun
        arguments = {arguments}
        transfer_input_files = {",".join(files or ())}
        machine_count = 2
        request_memory = 1G
        """
    return site["submit"].submit(description + extra, files)


def halted_example(site, submit):
    files = {path.name: path.read_text() for path in (REPO / "examples/jobs/torch").glob("train.*")}
    changes = "-append arguments=halting.py -append transfer_input_files=train.py,halting.py"
    for name in WORKERS:
        site[name].sh("rm -f /tmp/halted")
    job = Job(submit, submit.folder(files | {"halting.py": HALTING}), f"train.sub {changes}")
    wait_for("step 350", lambda: all(site[name].sh("ls /tmp/halted", check=False) for name in WORKERS), 240)
    return job


def assert_it_resumes(job, undisturbed, step=300):
    assert report(job) == [
        f"2 ranks with gloo, from step {step}",
        *undisturbed[1 + step // 100 :],
    ]
    assert len(job.hosts()) == 4 and job.read("train.log").count("Job terminated") == 1
    assert "invitation" not in job.sh("ls -A")


def test_the_example_learns_on_two_workers(undisturbed):
    first, *steps, _ = undisturbed
    losses = [float(line.split()[-1]) for line in steps]
    assert first == "2 ranks with gloo, from step 0" and len(losses) == 6 and losses[-1] < losses[0] / 2


@pytest.mark.parametrize(("place", "node"), [("sandbox", 0), ("sandbox", 1), ("shared", 0), ("shared", 1)])
def test_it_resumes_when_a_worker_is_stopped(site, undisturbed, place, node):
    submit = site["submit"]
    job = halted_example(site, Visitor(submit, "alice", ALICE, site.work, WORK) if place == "shared" else submit)
    name = job.each("RemoteHosts")[0].split(",")[node].partition("@")[2]
    assert site[name].stop() == 0
    site.remove(name)
    start_worker(site, name)
    assert_it_resumes(job, undisturbed)


def test_it_resumes_from_the_checkpoint_before_one_that_was_cut_short(site, undisturbed):
    job = halted_example(site, site["submit"])
    site["submit"].sh(f"truncate -s 5000 /var/lib/htcondor/spool/{job.id}/0/*/checkpoint-b.pt")
    job.sh(f"condor_vacate_job {job.id}")
    assert_it_resumes(job, undisturbed, step=200)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_failing_rank_ends_the_job_and_is_heard(site, rank):
    code = f"import os, signal\nif os.environ['RANK'] == '{rank}':\n    raise ValueError('bad batch')\nsignal.pause()"
    job = torch_job(site, "rank.py", {"rank.py": code})
    assert job.wait(120).history("ExitCode") == ["1"] and len(job.hosts()) == 2
    errors = job.read("err")
    assert "ValueError: bad batch" in errors and errors.endswith(f"torchrun ended with status 1 on node {rank}")
    wait_for("the ranks to go", lambda: not any(site[name].sh("pgrep -f rank[.]py", check=False) for name in WORKERS))


def test_a_rank_that_fails_after_node_0_has_finished_fails_the_job(site):
    code = "import torch, torch.distributed as dist\ndist.init_process_group('gloo')\ndist.barrier()\n"
    code += "dist.get_rank() and dist.recv(torch.zeros(1), 0)"  # which node 0's end breaks
    job = torch_job(site, "rank.py", {"rank.py": code})
    assert job.wait(120).history("ExitCode") == ["1"] and job.read("err").endswith("on node 1")


def test_options_reach_torchrun_and_every_ranks_output_and_files_come_back(site):
    script = '#!/bin/sh\necho "$RANK of $WORLD_SIZE, $OMP_NUM_THREADS threads: $1"; echo $RANK >rank$RANK'
    extra = 'request_cpus = 2\nenvironment = "OMP_NUM_THREADS=3"'
    job = torch_job(site, "\"--nproc-per-node=2 --no-python ./job.sh 'é é'\"", {"job.sh": script}, extra)
    assert sorted(job.output().splitlines()) == [f"{rank} of 4, 3 threads: é é" for rank in range(4)]
    assert job.read("rank?").split() == list("0123")


def test_two_jobs_share_a_worker_and_one_has_a_rank_for_each_gpu(site):
    driver = f"--volume={gpus.driver(site.folder, gpus=4)}:/lib64/libcuda.so.1:ro"
    start_worker(site, "wider", [driver], env={"NUM_CPUS": "8"}).wait_until_ready()
    script = "#!/bin/sh\ntouch /tmp/$1; until [ -e /tmp/go ]; do sleep 0.2; done; echo $RANK:$OMP_NUM_THREADS"
    there = 'request_cpus = 2\nrequirements = Machine == "wider"\n'
    jobs = [
        torch_job(site, f"--no-python ./job.sh {name}", {"job.sh": script}, there + more)
        for name, more in (("a", ""), ("b", "request_gpus = 2"))
    ]
    wait_for("both to run", lambda: site["wider"].sh("test -e /tmp/a -a -e /tmp/b && echo yes", check=False))
    site["wider"].sh("touch /tmp/go")
    assert [sorted(job.output().split()) for job in jobs] == [["0:2", "1:2"], ["0:1", "1:1", "2:1", "3:1"]]
    site["wider"].stop()
    site.remove("wider")


@pytest.mark.parametrize(
    ("arguments", "extra", "message"),
    [
        ("a.py", "environment = PATH=/usr/bin", "this worker's image has no torchrun on its PATH. Install PyTorch"),
        ("a.py", "environment = PATH=/tmp/node$(Node)", "node 1: this worker's image has no torchrun"),
        ("a.py", "universe = vanilla", "condor_torchrun is the executable of a job with `universe = parallel`"),
        ("--standalone a.py", "", "with --standalone, each node would train alone"),
    ],
    ids=["no torchrun", "none on node 1", "not parallel", "standalone"],
)
def test_a_mistake_is_named_in_one_line(site, arguments, extra, message):
    for name in WORKERS:
        site[name].sh("ln -sfn /opt/conda/bin /tmp/node0")
    job = torch_job(site, arguments, extra=extra)
    assert job.wait().history("ExitCode") == ["1"]
    (line,) = job.read("err").splitlines()
    assert line.startswith(f"condorbox: {message}")


@pytest.mark.parametrize(("interpreter", "folder"), [([], None), (["python"], WORK)], ids=["sandbox", "shared"])
def test_run_with_torch_needs_no_submit_file(site, interpreter, folder):
    desk = Inside(site["submit"], folder)
    code = """import torch, torch.distributed as d
d.init_process_group("gloo"); total = torch.tensor(d.get_rank() + 1); d.all_reduce(total)
d.get_rank() or print("total", int(total)); d.destroy_process_group()"""
    desk.sh(f"echo '{code}' >add.py")
    done = desk("run", "--nodes", "2", "--cpus", "2", "--memory", "1G", "--torch", "--", *interpreter, "add.py")
    assert "total 3\n" in done.stdout
