"""LIMITS_FILE, as `up` writes it and as people do."""

import pytest

from condorbox.rules.limits import Limits, UserLimit
from condorbox.rules.messages import Problem
from entrypoint.settings import user_limits


def read(tmp_path, content):
    (tmp_path / "limits").write_bytes(content)
    return user_limits.read(tmp_path / "limits")


def test_a_node_writes_back_what_up_wrote(tmp_path):
    text = Limits(90, {"ann": UserLimit(gpus=0), "b.o-b": UserLimit(4, None, 0.5)}).dump()
    assert read(tmp_path, text.encode()).dump() == text


def test_a_file_from_an_editor(tmp_path):
    typed = b'\xef\xbb\xbf{\r\n"maxTime": "1h30m", "users": {"ann": {"cpus": "4", "gpus": null}, "bob": null}}\r\n'
    assert read(tmp_path, typed) == Limits(5400, {"ann": UserLimit(cpus=4), "bob": UserLimit()})
    assert read(tmp_path, b"\n") == Limits()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"ann: 4", "is malformed"),
        (b"[1]", "is malformed"),
        (b'{"maxtime": "1h"}', "is malformed"),
        (b'{"users": {"ann": {"cpu": 4}}}', "is malformed"),
        (b'{"maxTime": 60}', "has no unit"),
        (b'{"users": {"ann": {"cpus": -1}}}', "ann's cpus .* is not a whole number"),
        (b'{"users": {"ann": {"weight": NaN}}}', "is not a number from"),
        (b'{"users": {"a\\nSTART = x": {}}}', "holds a control character"),
    ],
)
def test_a_wrong_file_names_its_cause(tmp_path, content, cause):
    with pytest.raises(Problem, match=cause):
        read(tmp_path, content)
