"""condor_master's life: its start, its signals, and a stop that harms no job."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress

from entrypoint.condor import tools
from entrypoint.settings import node
from entrypoint.system import limits, paths, processes
from entrypoint.system.messages import say
from entrypoint.workarounds import idle_claims

STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGQUIT}
SIGNALS = STOP_SIGNALS | {signal.SIGHUP, signal.SIGCHLD}
TICK = 0.5
BRIEF = 3  # the least that the startd gets to answer
LAST_WAIT = 4  # for the hand-back and a fast shutdown together; with the default drain, that fits Docker's 10 s
# The master's exit codes after `condor_off -master` or HTCONDOR_AUTO_SHUTDOWN.
ASKED_TO_EXIT = (0, 99)
# How their process names begin.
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
        """Say whether it could be told."""
        return self._send(signal.SIGHUP)

    def restart(self) -> None:
        """Have it stop at once, and start again. `supervise` sees to that."""
        self.restart_wanted = True

    def supervise(
        self, drain_seconds: int, hand_back: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> tuple[int, str]:
        """Return the container's exit status, and the reason for it."""
        waiting_for_space = restarting = False
        while True:
            number = self._tick()
            if number in STOP_SIGNALS:
                self._drain(0 if number == signal.SIGQUIT else drain_seconds)
                deadline = time.monotonic() + LAST_WAIT
                with hand_back():
                    # A fast shutdown ends a worker's jobs, and leaves a submit node's running for its return.
                    told = self._send(signal.SIGQUIT)
                if told:
                    self._wait(deadline)
                return 0, "stopped"
            if number == signal.SIGHUP:
                self.reconfigure()
            if self.restart_wanted and self._send(signal.SIGQUIT):
                self.restart_wanted, restarting = False, True
            if self.status is None:
                continue
            if self.status not in ASKED_TO_EXIT and limits.volume_is_full():
                if not waiting_for_space:
                    say(f"the volume at {paths.STATE} is full. HTCondor starts again once there is space")
                waiting_for_space = True
            elif waiting_for_space or restarting:
                waiting_for_space = restarting = False
                # Daemons that outlived their master would keep its port and its queue from the next one.
                processes.send(signal.SIGKILL, *DAEMONS)
                self.start()
            else:
                return 0 if self.status in ASKED_TO_EXIT else 1, f"condor_master ended with status {self.status}"

    def _drain(self, drain_seconds: int) -> None:
        with suppress(OSError):  # the volume may be full
            node.STOPPING.touch()
        if address := tools.local_address("startd"):
            say(f"stopping: taking no new jobs, and letting running ones finish for {drain_seconds} s")
            deadline = time.monotonic() + drain_seconds
            idle_claims.give_back(address)
            if self._close(address, deadline):
                self._wait(max(deadline, time.monotonic() + TICK), lambda: not tools.local_address("startd"))

    def _close(self, startd: str, deadline: float) -> bool:
        """Tell it directly, since the master would first wait 5 s. One that is slow to answer still gets its drain."""
        while True:
            patience = max(BRIEF, min(tools.PATIENCE, deadline - time.monotonic() - BRIEF))
            if tools.run("condor_off", "-peaceful", "-master", "-addr", startd, timeout=patience).ok:
                return True
            has_time = time.monotonic() + BRIEF < deadline
            if not has_time or not any(processes.find("condor_starter")) or self._tick() in STOP_SIGNALS:
                return False

    def _tick(self, seconds: float = TICK) -> int | None:
        """Wait a moment, and return the signal that came, if any."""
        arrived = signal.sigtimedwait(SIGNALS, seconds)
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.status = os.waitstatus_to_exitcode(status) if pid else None
        return arrived.si_signo if arrived else None

    def _send(self, number: int) -> bool:
        # Until it has written its address it has no handlers, and a signal would kill it.
        if listening := self.status is None and tools.local_address("master") is not None:
            os.kill(self.pid, number)
        return listening

    def _wait(self, deadline: float, done: Callable[[], bool] = bool) -> None:
        """Wait for it to end, or for `done`. A second request to stop cuts the wait short."""
        while self.status is None and not done() and (left := deadline - time.monotonic()) > 0:
            if self._tick(min(TICK, left)) in STOP_SIGNALS:
                return
