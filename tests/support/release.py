"""The release that defines format 1, run from this repository's history."""

import functools
import os
import sys

from tests.support import bases, images
from tests.support.shell import CACHE, REPO, docker, exclusive, pipe, run

COMMIT = "26a28c7"
REPOSITORY = f"localhost/condorbox-test/release-{COMMIT}"


def tree():
    folder = CACHE / f"release-{COMMIT}"
    with exclusive(folder.name):
        if not (folder / ".whole").exists():
            found = run("git", "-C", REPO, "cat-file", "-e", COMMIT, check=False)
            assert found.returncode == 0, f"this clone lacks commit {COMMIT}. Run: git fetch --unshallow"
            folder.mkdir(exist_ok=True)
            pipe(["git", "-C", REPO, "archive", COMMIT], ["tar", "-xC", folder])
            (folder / ".whole").touch()
    return folder


def condorbox(*arguments, env=os.environ, **options):
    variables = {**env, "PYTHONPATH": str(tree() / "src")}
    return run(sys.executable, "-c", "from condorbox.cli import main; main()", *arguments, env=variables, **options)


@functools.cache
def base():
    """The musl stand-in, with the release's images built on it.

    It has a name of its own. `up` names images after their base, and other tests are not to meet the release's.
    """
    name = f"{REPOSITORY}/musl-stand-in:test"
    with exclusive("release-images"):
        docker("tag", bases.image("musl"), name)
        condorbox("build", "--base", name, "--repository", REPOSITORY, "--tag", "test")
    return name


def image(role):
    base()
    return f"{REPOSITORY}/{images.NAMES[role]}:test"
