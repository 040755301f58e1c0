"""condor_mpirun PROGRAM [ARGS]"""

import os
import sys

from entrypoint.mpi import follower, job, leader
from entrypoint.system.messages import Problem, say


def main(command: list[str]) -> int:
    first = os.environ.get("_CONDOR_PROCNO", "0") == "0"
    try:
        return (leader if first else follower).run(job.load(command))  # type: ignore[no-any-return]
    except Problem as problem:
        say(str(problem))
        if not first:
            # Only node 0's stderr and status reach the user.
            follower.join({"problem": str(problem)}).connection.poll(None)
            follower.linger()
        return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
