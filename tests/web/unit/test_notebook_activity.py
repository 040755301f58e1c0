"""What counts as the use of a notebook. Jupyter's answers and the clock are fakes."""

import os
import subprocess
from types import SimpleNamespace

import pytest

from entrypoint.jobs.notebooks import activity


@pytest.fixture
def notebook(monkeypatch, tmp_path):
    kernel, terminal = {"execution_state": "idle", "last_activity": "1"}, {"last_activity": "1"}
    fake = SimpleNamespace(now=0, ticks={7: 0}, kernels=[kernel], terminals=[terminal], touched=tmp_path / "touched")
    monkeypatch.setattr(activity, "time", SimpleNamespace(monotonic=lambda: fake.now))
    monkeypatch.setattr(activity, "_ticks_below", lambda _: dict(fake.ticks))
    monkeypatch.setattr(activity.Activity, "_list", lambda _, what: getattr(fake, what))
    watched = activity.Activity("", "/", str(fake.touched), 1)

    def idle_after(seconds):
        fake.now += seconds
        return watched.idle_seconds() if watched.look() else None

    fake.idle_after = idle_after
    assert [idle_after(0), idle_after(30)] == [0, 30]
    return fake


@pytest.mark.parametrize(
    "use",
    [
        lambda notebook: notebook.kernels[0].update(last_activity="2"),
        lambda notebook: notebook.terminals[0].update(last_activity="2"),
        lambda notebook: notebook.touched.touch(),
        lambda notebook: notebook.ticks.update({7: 15 * os.sysconf("SC_CLK_TCK")}),
    ],
)
def test_each_use_starts_the_time_anew(notebook, use):
    use(notebook)
    assert [notebook.idle_after(30), notebook.idle_after(30)] == [0, 30]


def test_a_program_that_only_ticks_over_is_no_use(notebook):
    notebook.ticks[7] = os.sysconf("SC_CLK_TCK")
    assert notebook.idle_after(30) == 60


def test_a_busy_kernel_is_never_idle(notebook):
    notebook.kernels[0]["execution_state"] = "busy"
    assert [notebook.idle_after(10**6), notebook.idle_after(10**6)] == [0, 0]


def test_a_server_that_does_not_answer_is_not_taken_for_idle(notebook):
    notebook.kernels = None
    assert notebook.idle_after(10**6) is None


def test_the_programs_of_a_terminals_shell_are_counted():
    line = ["sh", "-c", "exec 3<&0; cat <&3 & echo $!; wait"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        program, below = int(shell.stdout.readline()), activity._ticks_below(os.getpid())
    assert {shell.pid, program} <= set(below) and os.getpid() not in below
