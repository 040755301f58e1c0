"""Images that are made from the mini image."""

import textwrap

from tests.support.nodes import SH
from tests.support.shell import docker

BUSYBOX = "/opt/htcondor/libexec/busybox"
# It reads a file that no transfer would bring, in a folder that only its owner can enter.
JOB = f"""
executable = {BUSYBOX}
transfer_executable = false
arguments = "sh -c 'echo `id -un` $USER $HOME $PWD `cat /data/input`'"
output = out
log = log
queue
"""
RUN_JOB = "cd /data; rm -f log; condor_submit job.sub >&2; condor_wait -wait 90 log >&2; cat out"
RESULT = "submituser submituser /home/submituser /data mine"


def derive(parent, name, instructions, context, docker=docker):
    (context / "Dockerfile").write_text(f"FROM {parent}\n{textwrap.dedent(instructions)}")
    docker("build", "-q", "--network=none", f"--tag={name}", context)
    return name


def project(parent, name, context, more="", docker=docker):
    """An image that gives a folder to submituser."""
    (context / "data").mkdir()
    (context / "data/input").write_text("mine")
    (context / "data/job.sub").write_text(JOB)
    steps = f"""
        COPY --chown=submituser data /data
        RUN ["{SH}", "-ec", "chmod 700 /data; mkdir /kept; chown condor:condor /kept; condor_version"]
        """
    return derive(parent, name, textwrap.dedent(steps) + textwrap.dedent(more), context, docker)


def start(pool, chosen, *command, name="mini", **how):
    return pool.start("minicondor", name, image=chosen, command=list(command), secret="", **how)


def as_submituser(node, script=RUN_JOB):
    return node.run(SH, "-ec", script, user="submituser", check=True).stdout.strip()
