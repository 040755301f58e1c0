"""condor_mpirun PROGRAM [ARGS]"""

import sys

from entrypoint.mpi import follower, job_node, leader


def main(command: list[str]) -> int:
    node = job_node.for_mpi(command)
    return follower.run(node) if node.number else leader.run(node)


if __name__ == "__main__":
    sys.exit(follower.reporting(main))
