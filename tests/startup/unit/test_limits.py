"""cgroup trees as engines lay them out, on a host with 16 CPUs and 64 GiB."""

import pytest

from entrypoint.settings import loading
from entrypoint.startup import checks
from entrypoint.system import limits

GIB = 1024**3
V1 = "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n"


def v1(quota, memory):
    return {"cpu/cpu.cfs_quota_us": quota, "cpu/cpu.cfs_period_us": 100000, "memory/memory.limit_in_bytes": memory}


@pytest.mark.parametrize(
    ("membership", "files", "offer"),
    [
        ("0::/\n", {"cpu.max": "200000 100000", "memory.max": 4 * GIB}, (2, 3892)),
        ("0::/\n", {"cpu.max": "50000 100000", "memory.max": GIB // 2}, (1, 448)),
        ("0::/\n", {"cpu.max": "max 100000", "memory.max": "max"}, (16, 65024)),
        ("0::/\n", {"cpu.max": "9900000 100000", "memory.max": 999 * GIB}, (16, 65024)),
        (
            "0::/pod/app\n",
            {"pod/app/cpu.max": "max 100000", "pod/cpu.max": "350000 100000", "pod/memory.max": GIB},
            (3, 960),
        ),
        (V1, v1(150000, GIB), (1, 960)),
        (V1, v1(-1, 9223372036854771712), (16, 65024)),
        (V1, {}, (16, 65024)),
    ],
)
def test_what_a_worker_offers(tmp_path, membership, files, offer):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert (limits.cpus(tmp_path, membership, 16), limits.memory(tmp_path, membership, 64 * GIB)) == offer


@pytest.mark.parametrize(
    ("variables", "offer"),
    [
        ({}, (64, 100000)),
        ({"SLURM_CPUS_ON_NODE": "4", "SLURM_MEM_PER_NODE": "1064"}, (4, 1000)),
        ({"SLURM_CPUS_ON_NODE": "2", "SLURM_MEM_PER_CPU": "282"}, (2, 500)),
        ({"SLURM_CPUS_ON_NODE": "128", "SLURM_MEM_PER_NODE": "0"}, (64, 100000)),
    ],
)
def test_an_allocation_is_a_limit(variables, offer):
    assert checks.within_the_allocation(loading.load("worker", "head", variables), 64, 100000) == offer
