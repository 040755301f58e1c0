"""condor_mpirun PROGRAM [ARGS]"""

import sys

from entrypoint.mpi import follower, job, leader
from entrypoint.system.messages import Problem


def main(command: list[str]) -> int:
    try:
        node = job.for_mpi(command)
        return follower.run(node) if node.number else leader.run(node)
    except Problem as problem:
        return follower.report(problem)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
