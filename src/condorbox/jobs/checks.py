"""Refuse a new job whose parts do not go together, whether it was typed or came through the API."""

import os

from condorbox.rules.messages import Problem

LONGEST_COMMAND = 100_000
ONE_LAUNCHER = "a job across nodes needs one way to start its processes. Give --mpi or --torch"


def new_job(command: list[str], items: list[str] | None, nodes: int | None, launcher: str | None) -> None:
    if not command or not command[0]:
        raise Problem("there is no command to run. Put one after the options, as in: condorbox run -- python train.py")
    if sum(len(word.encode(errors="replace")) + 1 for word in command) > LONGEST_COMMAND:
        raise Problem(f"the command is longer than {LONGEST_COMMAND:,} bytes. Put it in a script, or use --each")
    if nodes and not launcher:
        raise Problem(ONE_LAUNCHER)
    if not items and {"--each", "--array"} & {word.partition("=")[0] for word in command} and "{}" in "".join(command):
        raise Problem(
            "--each or --array came after the command, which would get it as an argument. Put it before the command"
        )
    if launcher and os.path.basename(command[0]) in ("mpirun", "mpiexec", "srun", "torchrun"):
        raise Problem(f"--{launcher} starts the processes itself. Leave out {command[0]} and its options")
    if items and launcher:
        raise Problem(f"a job with --{launcher} cannot have --each or --array. Submit one job for each item")
