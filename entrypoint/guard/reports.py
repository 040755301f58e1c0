"""What we tell the startd. It goes through a pipe, so it needs neither a new process nor space on the disk."""

import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress

from entrypoint.guard import hook
from entrypoint.guard.verdicts import Verdict
from entrypoint.system import paths

REPEAT_SECONDS = 5  # for a startd that has started again


class Pipe:
    """To libexec/guard-reports."""

    def __init__(self, name: str) -> None:
        self.outgoing, self.sent, self.sent_at = hook.fifo(name, 0o640), "", 0.0
        os.fchown(self.outgoing, -1, os.stat(paths.DAEMONS).st_gid if os.geteuid() == 0 else -1)

    def is_due(self) -> bool:
        return time.monotonic() > self.sent_at + REPEAT_SECONDS

    def send(self, ad: str, *, to_the_head: bool = True) -> None:
        """Unless it goes to the head at once, it does with the startd's next update."""
        with suppress(BlockingIOError):  # the startd is away
            os.write(self.outgoing, f"{ad}-{' update:true' * to_the_head}\n".encode())
            self.sent, self.sent_at = ad, time.monotonic()


class Reports:
    def __init__(self) -> None:
        self.pipe = Pipe("startd-reports")

    def send(self, verdicts: Mapping[Verdict, int], problem: str | None) -> None:
        """Each verdict comes with its time, so that it is not taken for the next job's in that slot."""
        entries = (f'{v.job.slot} = [At = {at}; Code = {v.code}; Reason = "{v.reason}"]' for v, at in verdicts.items())
        ad = (
            f"JobVerdicts = [{'; '.join(entries)}]\nWorkerTrouble = {json.dumps(problem) if problem else 'undefined'}\n"
        )
        news = ad != self.pipe.sent and bool(self.pipe.sent or verdicts or problem)
        if news or ((verdicts or problem) and self.pipe.is_due()):
            self.pipe.send(ad)
