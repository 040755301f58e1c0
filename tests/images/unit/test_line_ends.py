"""A clone from Windows."""

import os
import shutil
import sys

from tests.support.shell import REPO, run

DIGESTS = """
from condorbox.images import recipes, sources
roles = [recipes.role(role, "runtime", "25.0.0", "base", "base", "") for role in recipes.ROLES]
stages = [recipes.builder(), recipes.relocated("builder"), recipes.runtime("relocated")]
print(sources.ROOT, *(each.digest() for each in stages + roles))
"""


def digests(folder):
    root, *found = run(sys.executable, "-c", DIGESTS, env=os.environ | {"PYTHONPATH": f"{folder}/src"}).stdout.split()
    assert root == str(folder)
    return found


def test_git_checks_out_no_crlf_even_where_that_is_its_habit(tmp_path):
    run("git", "-c", "core.autocrlf=true", "checkout-index", "--all", f"--prefix={tmp_path}/", cwd=REPO)
    assert (tmp_path / "Makefile").exists() and run("grep", "-rlI", "\r$", tmp_path, check=False).stdout == ""


def test_files_with_crlf_give_the_same_images(tmp_path):
    for folder in ("src", "images", "entrypoint", "config.d"):
        shutil.copytree(REPO / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(REPO / "LICENSE", tmp_path)
    for path in (path for path in tmp_path.rglob("*") if path.is_file()):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert digests(tmp_path) == digests(REPO)
