"""The supervisor's tasks. ../test_restarts.py has one fail for real."""

import pytest

from entrypoint.supervisor import tasks


def test_a_task_that_keeps_failing_is_started_again_ever_later_and_says_why(capsys):
    runs, pauses = [], []

    def run():
        runs.append("run")
        raise SystemExit if len(runs) == 8 else RuntimeError("can't start\nnew thread")

    with pytest.raises(SystemExit):
        tasks.keep_running("watching", run, pauses.append)
    assert pauses == [1, 2, 4, 8, 16, 30, 30]
    assert capsys.readouterr().err.splitlines() == [
        f"condorbox: warning: watching failed, and starts again in {pause} s: RuntimeError: can't start new thread"
        for pause in pauses
    ]
