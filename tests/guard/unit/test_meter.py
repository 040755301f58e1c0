"""When a job is due to be measured again."""

from types import SimpleNamespace

import pytest

from entrypoint.guard import meter
from entrypoint.guard.procfs import Process
from entrypoint.system.limits import MIB


def test_a_job_that_has_grown_is_measured_again_soon_and_then_ever_less_often(monkeypatch, tmp_path):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(meter, "time", clock)
    measured = meter.Meter(SimpleNamespace(starter=0, scratch=tmp_path))

    def pause_after(now, peak):
        clock.now = now
        process = Process(0, "job", 0, 0, 0, 0, threads=1, size=0, private=0, shared=0, mapped=0, peak=peak * MIB)
        measured.measure([process], 0, 1)
        return measured.look_at - now

    looks = [(1, 10), (60, 293), (60.1, 300), (60.2, 300), (60.3, 300), (60.5, 300), (70.1, 300)]
    assert [pause_after(*look) for look in looks] == pytest.approx([1, 0.1, 0.1, 0.1, 0.2, 0.4, 10])
