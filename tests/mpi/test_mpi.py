"""condor_mpirun with real MPIs. The submit node is on another base, and has none."""

import re
import shlex

import pytest

from tests.support.desks import Inside
from tests.support.nodes import REMOVED
from tests.support.parts import in_part
from tests.support.pools import Pool
from tests.support.science import assert_lammps_agrees
from tests.support.shell import docker, wait_for

REPORT = """
import json, os, sys
from mpi4py import MPI
rank = MPI.COMM_WORLD.rank
open(f"rank{rank}.txt", "w").write(open("data.txt").read())
mine = [sys.argv[1:], os.environ["OMP_NUM_THREADS"], os.access(os.environ["HOME"], os.W_OK)]
seen = MPI.COMM_WORLD.gather(json.dumps(mine))
if rank == 0:
    print(len(seen), *set(seen))
"""
SPIN = """
import os, time
from mpi4py import MPI
MPI.COMM_WORLD.barrier()
MPI.COMM_WORLD.rank or print("running", flush=True)
while not os.path.exists("/tmp/go"):
    if MPI.COMM_WORLD.rank == 3 and os.path.exists("/tmp/crash"):
        os.abort()
    time.sleep(0.2)
"""


def mpi_pool(pool, name):
    for worker in ("worker1", "worker2"):
        pool.start("worker", worker, base=name, options=["--shm-size=256m"])
    return pool.up(base="el9")


OPENMPI4 = pytest.param("debian12", id="openmpi4")


@pytest.fixture(scope="module", params=[OPENMPI4, *in_part("science", "openmpi5", "mpich")])
def site(request):
    with Pool() as pool:
        yield mpi_pool(pool, request.param)


one_flavour = pytest.mark.parametrize("site", [OPENMPI4], indirect=True)


def mpi_job(submit, code, arguments="", nodes=2, cpus=2, extra=""):
    description = f"""
        universe = parallel
        executable = /opt/htcondor/bin/condor_mpirun
        arguments = "/usr/bin/python3 code.py {arguments}"
        transfer_input_files = code.py, data.txt
        machine_count = {nodes}
        request_cpus = {cpus}
        request_memory = 256
        {extra}
        """
    return submit.submit(description, {"code.py": code, "data.txt": "input"})


def spinning(pool):
    job = mpi_job(pool["submit"], SPIN)
    wait_for(
        "the ranks",
        lambda: any(
            pool[w].sh("find /var/lib/htcondor/execute -name _condor_stdout -size +0") for w in ("worker1", "worker2")
        ),
    )
    return job


def job_processes(worker):
    return [line for line in worker.sh("/bin/ps -eo user:20,args").splitlines() if line.startswith("slot")]


def assert_nothing_is_left(pool, *workers):
    wait_for("the processes to go", lambda: not any(job_processes(pool[name]) for name in workers), timeout=30)
    claimed = f'condor_status -constraint \'State == "Claimed" && stringListMember(Machine, "{",".join(workers)}")\''
    wait_for("the claims to go", lambda: not pool["head"].sh(claimed), timeout=240)


def test_all_reduce(site):
    assert site["submit"].example("mpi", "allreduce.sub").output("allreduce.out") == "4 ranks on 2 workers add up to 10"


def test_files_and_arguments_reach_every_rank_and_files_come_back(site):
    job = mpi_job(site["submit"], REPORT, """'two words' 'it''s' ""quoted"" : '' $HOME""")
    assert job.output() == """4 [["two words", "it's", "\\"quoted\\"", ":", "", "$HOME"], "1", true]"""
    assert job.read("rank?.txt") == "input" * 4


@pytest.mark.science
def test_hidden_files_come_back_but_not_htcondors_or_mpis(site):
    code = """
import os, pathlib
from mpi4py import MPI
if MPI.COMM_WORLD.rank == 3:
    os.mkdir(".folder")
    for name in (".state", ".folder/.inner", "ompi.log", ".update.ad", "_condor_mine"):
        pathlib.Path(name).write_text("from 3")
    os.symlink(".state", "latest")
"""
    everything = mpi_job(site["submit"], code)
    assert everything.output(".state .folder/.inner latest") == "from 3" * 3
    assert set(everything.sh("ls -A").split()) == {
        *("code.py", "data.txt", "job.sub", "out", "err", "log"),
        *(".state", ".folder", "latest", "ompi.log"),
    }
    assert mpi_job(site["submit"], code, extra="transfer_output_files = .folder").output(".folder/.inner") == "from 3"


@pytest.mark.science
def test_several_nodes_on_one_worker_and_the_jobs_own_threads(site):
    job = mpi_job(site["submit"], REPORT, nodes=4, cpus=1, extra='environment = "OMP_NUM_THREADS=3"')
    assert job.output() == '4 [[], "3", true]'


@pytest.mark.science
@one_flavour
def test_two_jobs_at_once(site):
    meet = "import os, sys, time\nfrom mpi4py import MPI\nopen('/tmp/here' + sys.argv[1], 'a')\n"
    meet += "while not MPI.COMM_WORLD.allreduce(os.path.exists('/tmp/here' + sys.argv[2])): time.sleep(0.1)\n"
    meet += "MPI.COMM_WORLD.rank or print('met')"
    wider = site.start("worker", "wider", image=site["worker1"].inspect()["Image"], env={"NUM_CPUS": "4"})
    wider.wait_until_ready()
    # Neither can end before the other has started.
    jobs = [
        mpi_job(site["submit"], meet, names, cpus=1, extra='requirements = Machine == "wider"')
        for names in ("a b", "b a")
    ]
    assert [job.output() for job in jobs] == ["met", "met"]
    wider.stop()
    site.remove("wider")


def test_the_exit_code_is_the_programs(site):
    job = mpi_job(site["submit"], "from mpi4py import MPI\nMPI.Finalize()\nraise SystemExit(7)")
    assert job.wait().history("ExitCode") == ["7"]


@pytest.mark.science
def test_a_rank_that_gives_up_ends_the_job_with_its_status(site):
    code = "import os, time\nfrom mpi4py import MPI\nMPI.COMM_WORLD.barrier()\n"
    code += "os._exit(3) if MPI.COMM_WORLD.rank == 3 else time.sleep(999)"
    assert mpi_job(site["submit"], code).wait(90).history("ExitCode") == ["3"]


@pytest.mark.science
def test_a_crashed_rank_ends_the_job(site):
    job = spinning(site)
    for name in ("worker1", "worker2"):
        site[name].sh("touch /tmp/crash")
    assert job.wait(60).history("ExitCode") != ["0"]
    assert re.search("signal 6|Abort", job.read("err out"))
    for name in ("worker1", "worker2"):
        site[name].sh("rm /tmp/crash")
        wait_for("the processes to go", lambda name=name: not job_processes(site[name]), timeout=30)


@pytest.mark.science
@one_flavour
def test_condor_rm_leaves_nothing_and_batch_jobs_get_the_slots_back(site):
    job = spinning(site)
    job.remove()
    assert job.wait(60).history("JobStatus") == [REMOVED]
    assert site["submit"].script("echo batch", "request_cpus = 2").output() == "batch"
    assert_nothing_is_left(site, "worker1", "worker2")
    assert site.denials() == []


@pytest.mark.science
def test_lammps_agrees_with_a_serial_run(pool):
    assert_lammps_agrees(mpi_pool(pool, "openmpi5")["submit"])


@pytest.mark.outages
@pytest.mark.parametrize("victim", ["follower", "leader"])
def test_the_job_runs_again_when_a_worker_is_cut_off(pool, victim):
    job = spinning(mpi_pool(pool, "debian12"))
    leader, follower = (slot.partition("@")[2] for slot in job.each("RemoteHosts")[0].split(","))
    lost, other = (leader, follower) if victim == "leader" else (follower, leader)
    docker("network", "disconnect", pool.network, pool[lost].container)
    pool.start("worker", "worker3", base="debian12", options=["--shm-size=256m"]).sh("touch /tmp/go")
    wait_for("its second start", lambda: "worker3" in job.hosts(), 300, pause=2)
    assert not [line for line in job_processes(pool[lost]) if line.split()[1] == "/usr/bin/python3"]
    pool[other].sh("touch /tmp/go")
    assert job.output() == "running"
    assert_nothing_is_left(pool, other, "worker3")
    assert "restarting the schedd" not in pool["submit"].logs()


@pytest.mark.science
def test_a_missing_mpi_or_program_is_named(pool):
    pool.start("worker", "worker1", base="debian12")
    pool.start("worker", "worker2", base="debian11")
    submit = pool.up()["submit"]
    job = mpi_job(submit, REPORT)
    assert job.wait().history("ExitCode") == ["1"]
    assert "has no mpirun on its PATH" in job.read("err")
    job = submit.submit(
        "universe = parallel\nexecutable = /opt/htcondor/bin/condor_mpirun\narguments = absent\nmachine_count = 2"
    )
    assert job.wait().history("ExitCode") == ["1"]
    assert "absent is not in this worker's image" in job.read("err")


def test_run_with_mpi_needs_no_submit_file(site):
    desk = Inside(site["submit"])
    desk.sh(f"echo data >data.txt; printf %s {shlex.quote(REPORT)} >code.py")
    options = ("--nodes", "2", "--cpus", "2", "--memory", "256M", "--mpi")
    done = desk("run", *options, "--", "/usr/bin/python3", "code.py", "a 'b'", before="export OMP_NUM_THREADS=3")
    assert done.stdout == """4 [["a 'b'"], "3", true]\n"""
    assert desk.sh("cat rank?.txt").split() == ["data"] * 4
    assert desk("run", *options, "sh", "-c", "exit 3", status=None).returncode not in (0, 125)
