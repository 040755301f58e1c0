"""The job commands, as someone types them in a folder: on the host, or on a submit node."""

import json
import os
import secrets
import subprocess
from contextlib import contextmanager

from tests.support import bases
from tests.support.images import image
from tests.support.local import HEEDING, PROGRAM, Local
from tests.support.nodes import NODE
from tests.support.pools import Pool
from tests.support.sharing import give
from tests.support.shell import wait_for

ANN, BOB = 1501, 1502
GO = "until [ -e go ]; do sleep 0.1; done"


class Desk:
    """Output is bytes where `text` is false. `before` is a line of shell that runs first."""

    def words(self, command, *arguments, before=":"):
        raise NotImplementedError

    def options(self):
        return {}

    def __call__(self, *words, status=0, before=":", text=True, timeout=300, **options):
        options |= {} if {"input", "stdin"} & set(options) else {"stdin": subprocess.DEVNULL}
        line = self.words(*map(str, words), before=before)
        done = subprocess.run(line, capture_output=True, text=text, timeout=timeout, **self.options() | options)
        assert status in (None, done.returncode), f"{words} exited {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done

    @contextmanager
    def start(self, *words, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(self.words(*words), **self.options() | pipes | options) as process:
            try:
                yield process
            finally:
                process.kill()

    def submit(self, *arguments, **options):
        return self("submit", *arguments, **options).stdout.removesuffix("\n")

    def tasks(self, job):
        return json.loads(self("jobs", job, "--json").stdout)

    def jobs(self, *arguments):
        return {job["id"]: job for job in json.loads(self("jobs", "--json", *arguments).stdout)}

    def named(self, name):
        """The id of the job that has this --job-name."""
        return wait_for(name, lambda: next((job["id"] for job in self.jobs().values() if job["name"] == name), None))

    def wait_for(self, job, *states):
        wait_for(f"job {job} to be {states}", lambda: [task["state"] for task in self.tasks(job)] == list(states))


class Host(Desk):
    """As root, who gets the pool's first user unless `user` names one."""

    def __init__(self, local, folder, user=None):
        self.local, self.folder, self.user = local, folder, user

    def words(self, command, *arguments, before=":"):
        where = ["--name", self.local.name, *(["--user", self.user] if self.user else [])]
        return [*HEEDING, "sh", "-c", f'{before}; exec "$@"', "sh", PROGRAM, command, *where, *arguments]

    def options(self):
        return {
            "cwd": self.folder,
            "env": {k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "CONDA_PREFIX")},
        }

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(0o755)
        return path


class Inside(Desk):
    def __init__(self, node, folder=None, user=None):
        """Without a folder, a new one in the user's home."""
        self.node, self.user = node, user or node.user
        self.shell = [*node.command(None), NODE, "shell", *(["--user", self.user] if self.user else [])]
        self.folder = folder or self.sh("mktemp -d ~/work-XXXXXX", "~")

    def sh(self, script, folder=None):
        line = [*self.shell, "sh", "-ec", f"cd {folder or self.folder}; {script}"]
        return subprocess.run(
            line, stdout=subprocess.PIPE, errors="replace", check=True, stdin=subprocess.DEVNULL
        ).stdout.strip()

    def words(self, command, *arguments, before=":"):
        script = f'cd {self.folder}; {before}; exec condorbox "$@"'
        return [*self.shell, "sh", "-c", script, "sh", command, *arguments]


class Lab:
    """A pool of `up` that shares one folder with ann and bob."""

    def __init__(self, local, share):
        self.local, self.share = local, share

    def desk(self, user=None):
        """In a new folder."""
        (folder := self.share / secrets.token_hex(3)).mkdir()
        return Host(self.local, give(folder, BOB if user == "bob" else ANN), user)


@contextmanager
def lab(*options, base="debian12"):
    image("head", base)
    local = Local(f"cbtest-{secrets.token_hex(4)}")
    with Pool() as files:
        share = files.owned_folder("lab", ANN)
        people = ("--user", f"ann:{ANN}", "--user", f"bob:{BOB}")
        try:
            local(
                "up", "--base", bases.image(base), "--internal", "--share", share, *people, "--env=NUM_CPUS=4", *options
            )
            yield Lab(local, share)
        finally:
            local("down", "--delete")
