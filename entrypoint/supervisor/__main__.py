"""Run condor_master until it ends or we are told to stop."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from entrypoint import checks, condor, node, paths
from entrypoint.messages import say
from entrypoint.parsing import Address
from entrypoint.supervisor import deadclaims, door, headwatch, logs, processes, upkeep

STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGQUIT}
SIGNALS = STOP_SIGNALS | {signal.SIGHUP, signal.SIGCHLD}
TICK = 0.5
LAST_WAIT = 4  # for a fast shutdown; with the default drain, that fits Docker's 10 s
# The master's exit codes after `condor_off -master` or HTCONDOR_AUTO_SHUTDOWN.
ASKED_TO_EXIT = (0, 99)
# How their process names begin.
DAEMONS = tuple(f"condor_{name}" for name in ("sha", "sched", "start", "procd", "collect", "negot", "metricd"))


class Master:
    def __init__(self) -> None:
        self.relay = logs.Relay(paths.LOG)
        self.pid = 0
        self.status: int | None = None

    def start(self) -> None:
        program = str(paths.LIBEXEC / "condor_master")
        (paths.DAEMONS / "master.address").unlink(missing_ok=True)
        self.pid = os.posix_spawn(program, [program, "-f"], os.environ, setsid=True, setsigmask=())
        self.status = None

    def tick(self) -> int | None:
        """Wait a moment, relay the logs, and return the signal that came, if any."""
        arrived = signal.sigtimedwait(SIGNALS, TICK)
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.status = os.waitstatus_to_exitcode(status) if pid else None
        self.relay.pump()
        return arrived.si_signo if arrived else None

    def send(self, number: int) -> bool:
        # Until it has written its address it has no handlers, and a signal would kill it.
        if listening := self.status is None and condor.local_address("master") is not None:
            os.kill(self.pid, number)
        return listening

    def wait(self, seconds: float, done: Callable[[], bool] = bool) -> None:
        """Wait for it to end, or for `done`. A second request to stop cuts the wait short."""
        deadline = time.monotonic() + seconds
        while self.status is None and not done() and time.monotonic() < deadline and self.tick() not in STOP_SIGNALS:
            pass


def stop(master: Master, drain_seconds: int) -> None:
    with suppress(OSError):  # the volume may be full
        node.STOPPING.touch()
    if address := condor.local_address("startd"):
        say(f"stopping: taking no new jobs, and letting running ones finish for {drain_seconds} s")
        started = time.monotonic()
        if not any(processes.find("condor_starter")):
            # With no job it would exit at once, and leave its idle claims for the schedd to trip over.
            condor.run("condor_vacate", "-addr", address, timeout=2)
        # Told directly, since the master would first wait 5 s.
        if condor.run("condor_off", "-peaceful", "-master", "-addr", address, timeout=3).ok:
            left = max(TICK, drain_seconds - (time.monotonic() - started))
            master.wait(left, lambda: not condor.local_address("startd"))
    # A fast shutdown hands a worker's jobs back, and leaves a submit node's running for its return.
    if master.send(signal.SIGQUIT):
        master.wait(LAST_WAIT)
    say("stopped")


def main() -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    this, master = node.load(), Master()
    if this.broker:
        door.start(this.broker if this.head else Address("127.0.0.1"))
    master.start()

    def reconfigure() -> bool:
        return master.send(signal.SIGHUP)

    if this.head:
        threading.Thread(target=headwatch.watch, args=(this.head, reconfigure), daemon=True).start()
    else:
        threading.Thread(target=upkeep.run, args=(reconfigure,), daemon=True).start()

    if this.role == "submit":
        for symptom, is_stuck in deadclaims.SYMPTOMS.items():
            seen = master.relay.alarm(symptom)
            threading.Thread(target=deadclaims.watch, args=(seen, is_stuck, this.submit_name), daemon=True).start()

    was_full = waiting_for_space = False
    while True:
        number = master.tick()
        if number in STOP_SIGNALS:
            stop(master, this.drain_seconds if this.role == "worker" and number != signal.SIGQUIT else 0)
            return 0
        full = checks.volume_is_full()
        # Address files written to a full volume are empty, and a reconfig writes them again.
        if number == signal.SIGHUP or (was_full and not full):
            reconfigure()
        was_full = full
        if master.status is None:
            continue
        if master.status not in ASKED_TO_EXIT and full:
            if not waiting_for_space:
                say(f"the volume at {paths.STATE} is full. HTCondor starts again once there is space")
            waiting_for_space = True
        elif waiting_for_space:
            waiting_for_space = False
            # Daemons that outlived their master would keep its port and its queue from the next one.
            processes.send(signal.SIGKILL, *DAEMONS)
            master.start()
        else:
            say(f"condor_master ended with status {master.status}")
            return 0 if master.status in ASKED_TO_EXIT else 1


if __name__ == "__main__":
    sys.exit(main())
