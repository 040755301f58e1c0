"""Stands in for ssh: `agent HOST COMMAND...` runs the command on that worker, and ends when it does."""

import os
import sys
from pathlib import Path

from entrypoint.mpi import link


def main(arguments: list[str]) -> int:
    host, *command = arguments
    try:
        leader = link.parse(Path(os.environ["CONDORBOX_MPI_INVITATION"]).read_text()).connect()
        leader.send({"host": host, "command": " ".join(command)})
        return int(leader.receive())
    except link.LOST:
        return 255


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
