"""Hold back Ctrl-C while a job is being queued or cancelled, so that none is left running unbeknown."""

import signal
import time

from condorbox.rules.messages import Problem

PATIENCE = 3  # seconds after the first signal, from which another ends the command whatever it is doing
HELD = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # no system has both of the last two


class Interrupts:
    def __init__(self) -> None:
        self.number, self.at, self.is_held = 0, 0.0, True
        for number in (each for each in signal.Signals if each.name in HELD):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._take)

    def _take(self, number: int, _frame: object) -> None:
        self.number, self.at = self.number or number, self.at or time.monotonic()
        if time.monotonic() > self.at + PATIENCE:
            raise Problem("interrupted before the queue answered. To see whether the job is there: condorbox jobs")
        if not self.is_held:
            self.allow()

    def allow(self) -> None:
        """Raise KeyboardInterrupt once: now if a signal has come, or else when one does."""
        self.is_held = bool(self.number)
        if self.number:
            raise KeyboardInterrupt
