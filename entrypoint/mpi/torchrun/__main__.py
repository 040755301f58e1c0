"""condor_torchrun [TORCHRUN'S OPTIONS] SCRIPT [ARGS]"""

import sys

from entrypoint.mpi import follower, job_node
from entrypoint.mpi.torchrun import nodes, program


def main(arguments: list[str]) -> int:
    node = job_node.load("condor_torchrun", "SCRIPT", arguments)
    command = program.command(node, arguments)
    if node.number:
        return follower.follow(node, program.NAME, lambda leader: nodes.serve(node, command, leader))
    return nodes.lead(node, command)


if __name__ == "__main__":
    sys.exit(follower.reporting(main))
