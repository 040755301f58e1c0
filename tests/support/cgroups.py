"""Nodes on the machine of linux.py, with their cgroups as that machine sees them."""

from entrypoint.guard.gauges import number
from tests.support.engines import Inner
from tests.support.shell import wait_for

WRITABLE = "--security-opt=writable-cgroups=true"
# The stand-in has no Python, so this is the runtime's. The job takes its memory once the test lets it, a MiB at a time.
TAKES = """#!/opt/htcondor/libexec/python3
import os, time
def meet(name):
    while not os.path.exists(f"/tmp/{{name}}"): time.sleep(0.2)
print("begun", flush=True)
open("/tmp/{name}-waits", "w"); meet("{name}-takes")
blocks = [b"x" * (1 << 20) for _ in range({mebibytes})]
open("/tmp/{name}-holds", "w"); meet("{name}-ends")
"""


class Confined(Inner):
    """One of Docker's containers there."""

    @property
    def cgroup(self):
        return self.engine.machine.sh(f"find /sys/fs/cgroup -name {self.fact('.Id')}")

    def fact(self, field):
        return self.engine.docker("inspect", f"--format={{{{{field}}}}}", self.container)

    def logs(self):
        return self.engine.machine.sh(f"docker logs {self.container} 2>&1")

    def count(self, file, name):
        return number(self.engine.machine.sh(f"cat {self.cgroup}/{file}"), name)

    def die_as_one(self):
        """As under the kubelet: when the kernel kills a process for the container's memory, it kills them all."""
        self.engine.machine.sh(f"echo 1 >{self.cgroup}/memory.oom.group")

    def wait_for_file(self, name):
        wait_for(name, lambda: self.sh(f"ls /tmp/{name}", check=False), 120, pause=1)


class Taker:
    """A job that has started, and takes its memory and then ends when it is told to."""

    def __init__(self, submit, worker, name, mebibytes, description=""):
        self.worker, self.name = worker, name
        program = {"job.py": TAKES.format(name=name, mebibytes=mebibytes)}
        self.job = submit.submit(f"executable = job.py\n{description}", program)
        worker.wait_for_file(f"{name}-waits")

    def take(self):
        self.worker.sh(f"touch /tmp/{self.name}-takes")
        return self

    def hold(self):
        self.take().worker.wait_for_file(f"{self.name}-holds")
        return self

    def ends_unharmed(self):
        self.worker.sh(f"touch /tmp/{self.name}-ends")
        return self.job.output() == "begun" and self.job.history("NumJobStarts", "NumHolds ?: 0") == ["1 0"]
