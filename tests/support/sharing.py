"""Folders of the host that a pool shares, and the people who own them."""

import os
import secrets
import shutil
import sys
import textwrap
from pathlib import Path

from tests.support.pools import Container
from tests.support.shell import REPO, conda, exclusive, run

# A job that says who and where it is.
WHOAMI = 'echo "$(id -u):$(id -g) $(id -un) $USER $HOME $(grep ^$(id -un): /etc/passwd | cut -d: -f6) $PWD"'


def give(folder, uid):
    for path in (folder, *folder.rglob("*")):
        os.chown(path, uid, uid)
    return folder


def copy_example(name, parent, uid):
    return give(shutil.copytree(REPO / "examples" / name, parent / f"{Path(name).name}-{secrets.token_hex(2)}"), uid)


def owners_and_modes(folder):
    return {
        path: (path.lstat().st_uid, path.lstat().st_gid, path.lstat().st_mode) for path in (folder, *folder.rglob("*"))
    }


class Visitor(Container):
    """The submit node as one user meets it, who keeps their jobs in a shared folder."""

    def __init__(self, node, user, uid, outside, inside):
        super().__init__(node.container, node.name)
        self.user, self.uid, self.outside, self.inside = user, uid, outside, inside

    def as_user(self, script, *, check=True, **options):
        shell = ("condorbox-node", "shell", "--user", self.user, "/opt/htcondor/libexec/sh", "-ec", script)
        return self.run(*shell, check=check, **options).stdout.strip()

    def folder(self, files):
        made = self.outside / f"job-{secrets.token_hex(3)}"
        made.mkdir()
        for name, content in files.items():
            (made / name).write_text(content)
            (made / name).chmod(0o755 if content.startswith("#!") else 0o644)
        return f"{self.inside}/{give(made, self.uid).name}"

    def on_the_host(self, job):
        return self.outside / Path(job.folder).name

    def refusal(self, description, folder="~"):
        """What condor_submit has against a job."""
        text = f"executable = /bin/true\nhold = true\n{textwrap.dedent(description)}\nqueue"
        return self.as_user(f"cd {folder}; condor_submit -terse - 2>&1 >/dev/null", input=text, check=False)


def as_docker_user(uid):
    """The words before a command that is to run as someone who is not root, but may use Docker."""
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", f"--groups={os.stat('/var/run/docker.sock').st_gid}"]


def python_in(home):
    """The tests' own Python may be closed to other users, so they get a copy of one."""
    python = conda("python-for-anyone", "python=3.12")
    shutil.copytree(python, home / "python", symlinks=True, ignore=shutil.ignore_patterns("include", "*.a", "man"))
    return home / "python/bin/python"


def ordinary_user(uid, name, home):
    """A function that runs that user's own copy of `condorbox`, as that user."""
    program = [python_in(home), home / "packages/bin/condorbox"]
    with exclusive("install"):
        wheels = ["--only-binary=:all:", "--python-version=3.12", "--target", home / "packages"]
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--wheel-dir", home, REPO)
        run(sys.executable, "-m", "pip", "install", "-q", *wheels, *home.glob("*.whl"))
    variables = {"HOME": str(home), "USER": name, "PYTHONPATH": str(home / "packages")}
    variables |= {kept: os.environ[kept] for kept in ("PATH", "CONDORBOX_DEBIAN_FROM")}
    return lambda *arguments, **options: run(*as_docker_user(uid), *program, *arguments, env=variables, **options)
