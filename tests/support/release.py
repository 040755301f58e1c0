"""Earlier releases, run from this repository's history."""

import functools
import os
import sys

from tests.support import bases, images
from tests.support.shell import CACHE, REPO, docker, exclusive, pipe, run

FIRST, LAST = "26a28c7", "82853f6"  # they define format 1 of the state folder, and of a pool's options
PROGRAM = (sys.executable, "-c", "from condorbox.cli import main; main()")  # of the release that PYTHONPATH names


def repository(commit=LAST):
    return f"localhost/condorbox-test/release-{commit}"


def tree(commit=LAST):
    folder = CACHE / f"release-{commit}"
    with exclusive(folder.name):
        if not (folder / ".whole").exists():
            found = run("git", "-C", REPO, "cat-file", "-e", commit, check=False)
            assert found.returncode == 0, f"this clone lacks commit {commit}. Run: git fetch --unshallow"
            folder.mkdir(exist_ok=True)
            pipe(["git", "-C", REPO, "archive", commit], ["tar", "-xC", folder])
            (folder / ".whole").touch()
    return folder


def condorbox(*arguments, commit=LAST, env=os.environ, **options):
    variables = {**env, "PYTHONPATH": str(tree(commit) / "src")}
    return run(*PROGRAM, *arguments, env=variables, **options)


@functools.cache
def base(commit=LAST):
    """The musl stand-in, with the release's images built on it.

    It has a name of its own. `up` names images after their base, and other tests are not to meet the release's.
    """
    name = f"{repository(commit)}/musl-stand-in:test"
    with exclusive(f"release-{commit}-images"):
        docker("tag", bases.image("musl"), name)
        condorbox("build", "--base", name, "--repository", repository(commit), "--tag", "test", commit=commit)
    return name


def image(role, commit=LAST):
    base(commit)
    return f"{repository(commit)}/{images.NAMES[role]}:test"
