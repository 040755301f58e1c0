"""The guard's gauges, and the cgroups for jobs, on small trees in the form that the kernel gives them."""

from dataclasses import replace

import pytest

from entrypoint.guard import surges
from entrypoint.guard.gauges import Gauge, Gauges
from entrypoint.system import cgroups
from entrypoint.system.limits import MIB

V1 = {
    "memory/memory.limit_in_bytes": 768 * MIB,
    "memory/memory.stat": "cache 4096\nrss 8192\nshmem 0\ntotal_rss 49672192\ntotal_rss_huge 2097152\ntotal_shmem 4096",
    "memory/memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 1",
    "pids/pids.max": 150,
    "pids/pids.current": 25,
    "pids/pids.events": "max 136",
}
EVENTS = "low 0\nhigh 0\nmax 457\noom 4\noom_kill {}\noom_group_kill 0"
V2 = {
    "cgroup.controllers": "cpu io memory pids",
    "cgroup.procs": "1",
    "memory.max": 768 * MIB,
    "memory.stat": "anon 49672192\nfile 32280576\nkernel 17371136\nkernel_stack 2080768\npagetables 9158656\n"
    "sec_pagetables 0\nshmem 4096\nanon_thp 2097152\ninactive_anon 25382912\nslab_reclaimable 1598048\n"
    "slab_unreclaimable 3545912\nslab 5143960",
    "memory.events": EVENTS.format(3),  # with those of jobs that passed their own limits
    "memory.events.local": EVENTS.format(1),
    "pids.max": 150,
    "pids.current": 25,
    "pids.events": "max 136",
}
LEAF = {"daemons/memory.max": "max", "daemons/memory.stat": "anon 4096", "daemons/pids.events": "max 0"}
V2_HELD = 49672192 + 4096 + 2080768 + 9158656 + 3545912


@pytest.fixture
def tree(tmp_path, monkeypatch):
    def lay_out(membership, files):
        monkeypatch.setattr(cgroups, "ROOT", tmp_path)
        monkeypatch.setattr(cgroups, "membership", lambda: membership)
        monkeypatch.setattr("os.geteuid", lambda: 0)
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        return tmp_path

    return lay_out


@pytest.mark.parametrize(
    ("membership", "files", "held"),
    [
        ("5:pids:/docker/abc\n4:memory:/docker/abc\n0::/", V1, 49672192 + 4096),
        ("0::/", V2, V2_HELD),
        ("0::/daemons", V2 | LEAF, V2_HELD),
        ("0::/pod/app/daemons", {f"pod/app/{name}": text for name, text in (V2 | LEAF).items()}, V2_HELD),
    ],
    ids=["v1", "v2", "v2-from-the-leaf", "v2-in-the-host's-namespace"],
)
def test_the_gauges_read_the_containers_cgroup(tree, membership, files, held):
    gauges = Gauges(tree(membership, files))
    now = gauges.read()
    assert (gauges.memory_limit, gauges.has_own_limit, now.memory_held) == (768 * MIB, True, held)
    assert (now.tasks.free, now.oom_kills, now.refused_forks) == (125, 1, 136)


@pytest.mark.parametrize(
    ("membership", "files", "is_divisible"),
    [
        ("0::/", {}, True),
        ("0::/daemons", {"cgroup.procs": "", "daemons/cgroup.procs": "1"}, True),
        ("0::/", {"cgroup.procs": "7"}, False),
    ],
    ids=["first-start", "second-start", "not-the-container's"],
)
def test_only_the_containers_own_cgroup_is_divided(tree, membership, files, is_divisible):
    root = tree(membership, V2 | {"cgroup.subtree_control": ""} | files)
    assert cgroups.divisible() == (root if is_divisible else None)


def test_a_cgroup_with_a_strangers_process_is_left_alone(tree, monkeypatch):
    root = tree("0::/", V2 | {"cgroup.subtree_control": "", "cgroup.procs": "0\n1"})
    monkeypatch.setattr(cgroups, "DIVIDING_SECONDS", 0)
    with pytest.raises(OSError, match="from outside"):
        cgroups.divide(root)
    assert not (root / "daemons").exists()


def test_growth_is_a_surge_if_it_leaves_no_time_for_a_survey(tree):
    gauges = Gauges(tree("0::/", V2))
    before = replace(gauges.read(), memory_held=0, at=0)

    def surges_at(grown, free):
        return surges.is_surging(before, replace(before, memory_held=grown * MIB, memory=Gauge(free * MIB, 0), at=0.1))

    assert surges_at(400, 600) and surges_at(20, 40)
    assert not surges_at(400, 60000) and not surges_at(0, 0)
