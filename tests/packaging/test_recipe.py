"""examples/testing, for real."""

import pytest

from tests.support.images import image
from tests.support.mini import derive, start
from tests.support.shell import REPO, conda, docker, pip, run

pytestmark = pytest.mark.packaging


def test_the_recipe(pool, repository, tmp_path):
    pip(tmp_path / "pytest", "3.11", "pytest")
    with_pytest = "COPY pytest /usr/local/lib/python3.11/dist-packages"
    chosen = derive(image("minicondor"), f"{repository}/mini", with_pytest, tmp_path)
    recipe = REPO / "examples/testing"
    docker("build", "-q", "--network=none", f"--build-arg=MINI={chosen}", f"--tag={repository}/tests", recipe)
    node = start(pool, f"{repository}/tests")
    assert node.exit_code() == 0 and "1 passed" in node.logs()
    docker("cp", "--follow-link", f"{node.container}:/var/log/condor", tmp_path / "logs")  # as the workflow does
    assert "STARTING UP" in (tmp_path / "logs/SchedLog").read_text()
    assert run(conda("actionlint", "actionlint") / "bin/actionlint", recipe / "workflow.yaml").stdout == ""
