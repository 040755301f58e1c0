"""MPI and PyTorch across workers that have only IPv6."""

import pytest

from tests.support.ipv6 import Ipv6Pool

pytestmark = pytest.mark.science
HOSTS = """
from mpi4py import MPI
hosts = MPI.COMM_WORLD.allgather(MPI.Get_processor_name())
MPI.COMM_WORLD.rank or print(*sorted(hosts))
"""


@pytest.fixture(scope="module")
def site():
    with Ipv6Pool("musl") as pool:
        yield pool.up(0)


@pytest.fixture
def submit(site, request):
    """With two workers on this base."""
    for name in ("worker1", "worker2"):
        site.start("worker", name, base=request.param, options=["--shm-size=256m"])
    yield site.wait()["submit"]
    for name in ("worker1", "worker2"):
        site.nodes.pop(name).stop()


@pytest.mark.parametrize("submit", [pytest.param("debian12", id="openmpi4"), "openmpi5", "mpich"], indirect=True)
def test_mpi(submit):
    description = """
        universe = parallel
        executable = /opt/htcondor/bin/condor_mpirun
        arguments = /usr/bin/python3 hosts.py
        transfer_input_files = hosts.py
        machine_count = 2
        request_cpus = 2
        request_memory = 256
        """
    job = submit.submit(description, {"hosts.py": HOSTS})
    assert (job.output(), job.read("err")) == ("worker1 worker1 worker2 worker2", "")


@pytest.mark.parametrize("submit", ["pytorch"], indirect=True)
def test_pytorch(submit):
    job = submit.example("torch", "train.sub")
    assert "2 ranks with gloo" in job.output("train.out") and job.hosts() == ["worker1", "worker2"]
