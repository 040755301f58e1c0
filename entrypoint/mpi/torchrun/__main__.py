"""condor_torchrun [TORCHRUN'S OPTIONS] SCRIPT [ARGS]"""

import sys

from entrypoint.mpi import follower, job
from entrypoint.mpi.torchrun import nodes, program
from entrypoint.system.messages import Problem


def main(arguments: list[str]) -> int:
    try:
        node = job.load("condor_torchrun", "SCRIPT", arguments)
        command = program.command(node, arguments)
        if node.number:
            return follower.follow(node, program.NAME, lambda leader: nodes.serve(node, command, leader))
        return nodes.lead(node, command)
    except Problem as problem:
        return follower.report(problem)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
