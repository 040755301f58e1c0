"""Each way to install, used from outside the checkout."""

import json
import os
import secrets
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from condorbox import __version__
from tests.support import bases
from tests.support.images import image
from tests.support.shell import clone_working_tree, conda, run

pytestmark = pytest.mark.packaging

BIN = Path(sys.executable).parent
BARE = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}


@pytest.fixture
def clone(tmp_path):
    """The working tree as a repository of its own, with a password left lying in it."""
    (tmp_path / "clone/images").mkdir(parents=True)
    (tmp_path / "clone/images/poolpasswd").write_text("a secret")
    return clone_working_tree(tmp_path / "clone")


def installed(python, source, folder):
    run(python, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "-q", source, env=BARE)
    image("head", "musl")
    return lambda *arguments: run(folder / "venv/bin/condorbox", *arguments, cwd=folder, env=BARE).stdout


def test_a_wheel_on_the_newest_python(clone, tmp_path):
    run(BIN / "pyproject-build", "--outdir", tmp_path, clone, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names} == {"condorbox", f"condorbox-{__version__}.dist-info"}
    assert not [name for name in names if "poolpasswd" in name]
    shutil.rmtree(clone)

    condorbox = installed(conda("newest-python", "python>=3.14", "pip") / "bin/python", wheel, tmp_path)
    assert condorbox("--version").startswith(f"condorbox {__version__}, for HTCondor 25.")
    shown = condorbox("demo", "--base", bases.image("musl"))
    assert (
        "hello from a batch job" in shown
        and "parallel job on worker-1" in shown
        and "parallel job on worker-2" in shown
    )
    assert "condorbox-demo" not in run("docker", "ps", "-a").stdout + run("docker", "volume", "ls").stdout


def test_a_git_url_builds_the_same_images_as_the_checkout(clone, tmp_path):
    condorbox, name = installed(sys.executable, f"git+file://{clone}", tmp_path), f"cbtest-{secrets.token_hex(4)}"
    try:
        assert "is ready" in condorbox("up", "--base", bases.image("musl"), "--workers=1", "--internal", "--name", name)
        started, ours = json.loads(run("docker", "inspect", f"{name}-head", image("head", "musl")).stdout)
        assert started["Image"] == ours["Id"]
    finally:
        condorbox("down", "--delete", "--name", name)


@pytest.mark.parametrize(
    "runner",
    [[BIN / "uv", "run"], [BIN / "pipx", "run"], [Path(sys.base_prefix, "bin/python3"), "-S"]],
    ids=["uv", "pipx", "bare"],
)
def test_build_py_in_a_clone(clone, tmp_path, runner):
    # uv does not read pip's settings.
    index = run(sys.executable, "-m", "pip", "config", "get", "global.index-url", check=False).stdout.strip()
    variables = {"PIPX_HOME": str(tmp_path), "UV_NATIVE_TLS": "1"} | ({"UV_DEFAULT_INDEX": index} if index else {})
    assert "# ---- worker-gpu ----" in run(*runner, "build.py", "--dry-run", cwd=clone, env=variables | BARE).stdout
