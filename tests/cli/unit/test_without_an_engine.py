"""The commands, as far as they go with no engine."""

import os
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condorbox.images import names, runtime
from condorbox.rules.messages import Problem
from tests.support.shell import REPO, condorbox, run

NO_ENGINE = {"env": os.environ | {"DOCKER_HOST": "unix:///nonexistent/docker.sock"}}


def test_a_dry_run_needs_no_engine_and_runs_nothing_in_the_base():
    printed = run(
        sys.executable, REPO / "build.py", "--base", "tensorflow/tensorflow:latest-gpu", "--dry-run", **NO_ENGINE
    )
    dockerfiles = dict(re.findall(r"# ---- (\S+) ----\n(.*?)(?=# ---- |\Z)", printed.stdout, re.DOTALL))
    for role in ("head", "submit", "worker-gpu"):
        assert "FROM tensorflow/tensorflow:latest-gpu\n" in dockerfiles[role] and "RUN " not in dockerfiles[role]
    assert "tensorflow" not in dockerfiles["init"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["build"], "cannot reach a Docker engine"),
        (["build", "--base", "Ubuntu:24.04"], "--base .* is malformed"),
        (["build", "--base", "a\nRUN b"], "--base .* is malformed"),
        (["build", "--tag", "a/b"], "--tag .* is malformed"),
        (["build", "--repository", "team/pool:1"], "--repository .* is malformed"),
        (["build", "--push"], "needs a place to push to"),
        (["up", "--name", "a b"], "--name .* is malformed"),
    ],
)
def test_a_failure_is_one_line(arguments, cause):
    done = condorbox(*arguments, check=False, **NO_ENGINE)
    assert done.returncode == 1 and re.fullmatch(f"condorbox: .*{cause}.*\n", done.stdout + done.stderr)


def test_secret_never_overwrites(tmp_path):
    path = tmp_path / "poolpasswd"
    said = condorbox("secret", path).stdout
    password = path.read_text()
    assert len(password) > 40 and password.strip() not in said and path.stat().st_mode == 0o100600
    assert "exists" in condorbox("secret", path, check=False).stderr and path.read_text() == password


@given(st.from_regex(r"[a-z]{1,200}(/[a-z.]{1,9}[a-z])?(:[A-Za-z0-9_]{1,128})?", fullmatch=True))
def test_the_default_tag_is_valid_for_any_base(base):
    assert names.tag(names.default_tag("25.14.1", base))


def test_htcondors_version_is_checked(capsys):
    with pytest.raises(Problem, match="too old"):
        runtime.check_version("23.9.6")
    runtime.check_version("25.100.0")
    assert "25.100.0 is newer than" in capsys.readouterr().err
