"""A pool of `condorbox up`."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support import bases
from tests.support.pools import Container
from tests.support.shell import condorbox, docker

BASE_LABEL = "org.opencontainers.image.base.name"
PROGRAM = Path(sys.executable).with_name("condorbox")
HEEDING = ("env", "--default-signal=INT")  # a test run in the background inherits a Ctrl-C that is ignored


class Local:
    def __init__(self, name):
        self.name, self.submit = name, Container(f"{name}-submit", "submit")

    def __call__(self, command, *arguments, **options):
        words = 2 if command in ("user", "share", "image") else 1
        line = (command, *arguments)
        return condorbox(*line[:words], "--name", self.name, *line[words:], **options)

    def first_up(self, *arguments):
        return self("up", "--base", bases.image("musl"), "--internal", *arguments)

    def inspect(self):
        found = docker("ps", "-aq", f"--filter=label=org.condorbox.pool={self.name}").split()
        return {each["Name"].removeprefix(f"/{self.name}-"): each for each in json.loads(docker("inspect", *found))}

    def ids(self):
        return {host: each["Id"] for host, each in self.inspect().items()}

    def bases(self):
        return {each["Config"]["Labels"][BASE_LABEL] for each in self.inspect().values()}

    def status(self):
        return json.loads(self("status", "--json").stdout)

    @contextmanager
    def running(self, *arguments, to):
        """A command that goes on until it is interrupted."""
        command = [PROGRAM, *arguments, "--name", self.name]
        with to.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                yield
            finally:
                process.send_signal(signal.SIGTERM)
        assert process.returncode == 0
