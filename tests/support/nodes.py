"""A node and its jobs, whether it is a Docker container or a pod."""

import re
import shlex
import textwrap

from tests.support.shell import REPO, run, wait_for

NODE = "/opt/htcondor/bin/condorbox-node"
SH = "/opt/htcondor/libexec/sh"  # there on any base
IDLE, RUNNING, REMOVED, COMPLETED, HELD = "12345"
SUPERVISOR = "$(awk '/^PPid/ {print $2}' /proc/$(pidof condor_master)/status)"
# The schedd's pid. `pidof` also lists the children that it forks for queries, which may end before they are signalled.
SCHEDD = '$(grep -hs "(condor_schedd) . $(pidof condor_master) " /proc/[0-9]*/stat | cut -d " " -f 1)'
UNTIL_GO = "while [ ! -e /tmp/go ]; do sleep 0.3; done; hostname"  # a job that ends when the test lets it


class Node:
    user = None  # who submits, if not the first user

    def command(self, user):
        """The words that run a command in it."""
        raise NotImplementedError

    def run(self, *command, user=None, check=False, **options):
        return run(*self.command(user), *command, check=check, **options)

    def sh(self, script, *, user=None, check=True, **options):
        script = f"PATH=$PATH:/opt/htcondor/bin; {script}"
        return self.run(SH, "-ec", script, user=user, check=check, **options).stdout.strip()

    def as_user(self, script, *, check=True, **options):
        who = ["--user", self.user] if self.user else []
        return self.run(NODE, "shell", *who, SH, "-ec", script, check=check, **options).stdout.strip()

    def ready(self):
        return self.run(NODE, "ready").returncode == 0

    def doctor(self, *job):
        done = self.run(NODE, "doctor", *job)
        assert done.returncode == ("Problem: " in done.stdout or "no node has started" in done.stderr), done
        return done.stdout.strip()

    def diagnosis(self, pattern):
        """Wait until doctor says so, and return that line."""
        return wait_for(pattern, lambda: re.search(f".*{pattern}.*", self.doctor()), 60)[0]

    def freeze_supervisor(self):
        self.sh(f"kill -STOP {SUPERVISOR}")

    def thaw_supervisor(self):
        self.sh(f"kill -CONT {SUPERVISOR}")

    def workers(self):
        return sorted(set(self.sh("condor_status -af Machine", check=False).split()))

    def folder(self, files):
        """A new folder in the user's home with these files. Scripts are made executable."""
        steps = ["cd $(mktemp -d $HOME/job-XXXXXX)"]
        for name, content in files.items():
            steps += [f"printf %s {shlex.quote(content)} >{shlex.quote(name)}"]
            steps += [f"chmod +x {shlex.quote(name)}"] if content.startswith("#!") else []
        return self.as_user("; ".join([*steps, "pwd"]))

    def submit(self, description, files=None, queue="queue"):
        text = f"output = out\nerror = err\nlog = log\nrequest_disk = 10M\n{textwrap.dedent(description)}\n{queue}\n"
        return Job(self, self.folder({**(files or {}), "job.sub": text}), "job.sub")

    def script(self, body, description="", **options):
        """Submit a shell script."""
        return self.submit(
            f"executable = job.sh\n{textwrap.dedent(description)}",
            {"job.sh": f"#!/bin/sh\n{textwrap.dedent(body)}\n"},
            **options,
        )

    def python(self, code, description="", **options):
        program = {"job.py": f"#!/usr/bin/python3\nimport os, time\n{textwrap.dedent(code)}\n"}
        return self.submit(f"executable = job.py\n{textwrap.dedent(description)}", program, **options)

    def example_folder(self, name):
        return self.folder({path.name: path.read_text() for path in (REPO / "examples/jobs" / name).glob("*.*")})

    def example(self, name, submit_file):
        return Job(self, self.example_folder(name), submit_file)


class Job:
    def __init__(self, node, folder, submit_file):
        self.node, self.folder = node, folder
        self.id = self.sh(f"condor_submit -terse {submit_file}").partition(".")[0]

    def sh(self, script, **options):
        return self.node.as_user(f"cd {shlex.quote(self.folder)}; {script}", **options)

    def read(self, name="out"):
        return self.sh(f"cat {name}")

    def each(self, *attributes):
        """These attributes of each of its jobs that is in the queue."""
        return self.sh(f"condor_q {self.id} -af {shlex.join(attributes)}", check=False).splitlines()

    def history(self, *attributes):
        query = f"condor_history {self.id} -af {shlex.join(attributes)}"
        return wait_for(f"job {self.id} in the history", lambda: self.sh(query).splitlines())

    def hosts(self):
        """The worker of each start, of any of its nodes."""
        return sorted(re.findall(r"executing on host: .*alias=([\w.-]+)", self.sh("cat *log")))

    def wait_for_status(self, *statuses, timeout=120):
        """Wait until its jobs have these statuses, in any order."""
        wait_for(f"job {self.id} to be {statuses}", lambda: sorted(self.each("JobStatus")) == sorted(statuses), timeout)
        return self

    def wait_for_start(self, count=1):
        wait_for(f"job {self.id} to execute", lambda: len(self.hosts()) >= count, 200)
        return self

    def wait(self, timeout=240):
        def ended():
            answer = self.node.run("/opt/htcondor/bin/condor_q", self.id, "-af", "JobStatus", "HoldReason")
            assert not re.search(f"^{HELD} ", answer.stdout, re.MULTILINE), answer.stdout + self.sh(
                "cat *err", check=False
            )
            return answer.returncode == 0 and not answer.stdout.strip()

        try:
            wait_for(f"job {self.id} to end", ended, timeout, pause=1)
        except AssertionError as error:
            error.add_note(self.sh(f"{NODE} doctor {self.id}; tail -n 30 *log", check=False))
            raise
        return self

    def output(self, name="out", timeout=240):
        """Wait for it to succeed, and return a file of its."""
        assert set(self.wait(timeout).history("ExitCode")) == {"0"}, self.sh("tail -n 40 *err *log", check=False)
        return self.read(name)

    def hold_reason(self):
        """Wait for it to be held."""
        return self.wait_for_status(HELD).each("HoldReason")[0]

    def remove(self):
        self.sh(f"condor_rm {self.id}")


def parallel_hosts(submit, nodes=2, cpus=2):
    """Run a parallel job whose nodes each fill a worker, and return the workers that it ran on."""
    description = f"""
        universe = parallel
        machine_count = {nodes}
        request_cpus = {cpus}
        output = out.$(Node)
        +ParallelShutdownPolicy = "WAIT_FOR_ALL"
        """
    return sorted(submit.script("hostname", description).output("out.*").split())
