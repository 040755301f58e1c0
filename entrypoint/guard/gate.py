"""Let a stopped job's output and error go back before it is held. A hold cuts the starter off from the submit node.

The job is allowed to end, and libexec/job-hook has its starter send those two files and then the gate. The gate is
a file on which we have a lease, so opening it blocks. When we see that it has been tried, the job can be held.
"""

import fcntl
import os
import signal

from entrypoint.system import paths


class Gate:
    def __init__(self, starter: int) -> None:
        """Raises OSError where the kernel has no leases."""
        self.path = paths.RUN / f"gate.{starter}"
        self.descriptor = os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o644)
        try:
            fcntl.fcntl(self.descriptor, fcntl.F_SETSIG, signal.SIGURG)  # the usual signal would end this process
            fcntl.fcntl(self.descriptor, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        except OSError:
            self.remove()
            raise

    def is_reached(self) -> bool:
        return fcntl.fcntl(self.descriptor, fcntl.F_GETLEASE) != fcntl.F_WRLCK

    def remove(self) -> None:
        self.path.unlink()
        os.close(self.descriptor)
