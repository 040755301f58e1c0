"""condor_master's life: its start, its signals, its restarts and its end."""

import os
import signal
import time
from collections.abc import Callable

from condorbox.rules.messages import say
from entrypoint.condor import tools
from entrypoint.system import limits, paths, processes

STOP_SIGNALS = processes.STOP_SIGNALS | {signal.SIGALRM}
SIGNALS = STOP_SIGNALS | {signal.SIGHUP, signal.SIGCHLD}
TICK = 0.5
# The master's exit codes after `condor_off -master` or HTCONDOR_AUTO_SHUTDOWN.
ASKED_TO_EXIT = (0, 99)
# How the daemons' process names begin.
DAEMONS = tuple(f"condor_{name}" for name in ("sha", "sched", "start", "procd", "collect", "negot", "metricd"))


class Master:
    def __init__(self) -> None:
        self.pid = 0
        self.status: int | None = None
        self.restart_wanted = False

    def start(self) -> None:
        program = str(paths.LIBEXEC / "condor_master")
        (paths.DAEMONS / "master.address").unlink(missing_ok=True)
        self.pid = os.posix_spawn(program, [program, "-f"], os.environ, setsid=True, setsigmask=())
        self.status = None

    def reconfigure(self) -> bool:
        """Return whether the master was ready for the signal."""
        return self.send(signal.SIGHUP)

    def restart(self) -> None:
        """Ask `supervise` to stop the master at once, and start it again."""
        self.restart_wanted = True

    def supervise(self) -> int | None:
        """Return the signal that tells this node to stop, or None if the master has ended for good."""
        waiting_for_space = restarting = is_full = False
        while (number := self.tick()) not in STOP_SIGNALS:
            was_full, is_full = is_full, limits.volume_is_full()
            # Address files that were written to a full volume are empty. A reconfig writes them again.
            if number == signal.SIGHUP or (was_full and not is_full):
                self.reconfigure()
            if self.restart_wanted and self.send(signal.SIGQUIT):
                self.restart_wanted, restarting = False, True
            if self.status is None:
                continue
            if self.status not in ASKED_TO_EXIT and is_full:
                if not waiting_for_space:
                    say(f"the volume at {paths.STATE} is full. HTCondor starts again once there is space")
                waiting_for_space = True
            elif waiting_for_space or restarting:
                waiting_for_space = restarting = False
                # Daemons that outlived their master would keep its port and its queue from the next one.
                processes.send(signal.SIGKILL, *DAEMONS)
                self.start()
            else:
                return None
        return number

    def tick(self, seconds: float = TICK) -> int | None:
        """Wait a moment, and return the signal that came, if any."""
        arrived = signal.sigtimedwait(SIGNALS, seconds)
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.status = os.waitstatus_to_exitcode(status) if pid else None
        return arrived.si_signo if arrived else None

    def send(self, number: int) -> bool:
        # Until it has written its address it has no handlers, and a signal would kill it.
        if listening := self.status is None and tools.local_address("master") is not None:
            os.kill(self.pid, number)
        return listening

    def wait(self, deadline: float, done: Callable[[], bool] = bool) -> None:
        """Wait for the master to end, or for `done`. A second request to stop cuts the wait short."""
        while self.status is None and not done() and (left := deadline - time.monotonic()) > 0:
            if self.tick(min(TICK, left)) in STOP_SIGNALS:
                return
