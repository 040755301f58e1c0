"""Workers of one machine admit no more jobs together than it has room for."""

import socket
import time
from types import SimpleNamespace

import pytest

from entrypoint.guard import ledger, machine, reports
from entrypoint.system.limits import MIB


@pytest.fixture
def worker(tmp_path, monkeypatch):
    def start(name):
        monkeypatch.setattr(socket, "gethostname", lambda: name)
        return machine.Machine()

    monkeypatch.setattr(machine, "FOLDER", tmp_path)
    monkeypatch.setattr(reports, "Pipe", str)
    return start


def job(slot, cpus=1, memory=128, gpus=()):
    return SimpleNamespace(slot=slot, starter=slot, cpus=cpus, memory=memory * MIB, gpus=gpus, machine=(4, 1024, 1))


def test_the_second_worker_gets_only_what_is_left(worker):
    old, new = worker("old"), worker("new")
    assert old.admits(job("a", 2, 512, ["GPU-0"]))
    assert not any(map(new.admits, (job("a", cpus=3), job("a", memory=513), job("a", gpus=["GPU-0"]))))
    assert new.admits(job("a", 2, 512, ["GPU-1"])) and not old.admits(job("b"))


def test_a_slot_is_kept_for_a_moment_for_its_next_job(worker, monkeypatch):
    one, other = worker("one"), worker("other")
    first = job("a", cpus=4)
    assert one.admits(first)
    one.release([first])
    assert not other.admits(job("a")) and one.admits(first)
    one.release([first])
    later = time.monotonic() + ledger.LINGER_SECONDS
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert other.admits(job("a", cpus=4))


def test_a_dead_workers_jobs_do_not_count(worker):
    dead, alive = worker("dead"), worker("alive")
    assert dead.admits(job("a", cpus=4))
    dead.ledger.file.close()
    assert alive.admits(job("a", cpus=4))
