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


class Reports:
    def __init__(self) -> None:
        self.outgoing, self.sent, self.sent_at = hook.fifo("startd-reports", 0o640), "", 0.0
        os.fchown(self.outgoing, -1, os.stat(paths.DAEMONS).st_gid if os.geteuid() == 0 else -1)

    def send(self, verdicts: Mapping[Verdict, int], problem: str | None) -> None:
        """Each verdict comes with its time, so that it is not taken for the next job's in that slot."""
        entries = (f'{v.job.slot} = [At = {at}; Code = {v.code}; Reason = "{v.reason}"]' for v, at in verdicts.items())
        ad = (
            f"JobVerdicts = [{'; '.join(entries)}]\nWorkerTrouble = {json.dumps(problem) if problem else 'undefined'}\n"
        )
        news = ad != self.sent and bool(self.sent or verdicts or problem)
        if news or ((verdicts or problem) and time.monotonic() > self.sent_at + REPEAT_SECONDS):
            with suppress(BlockingIOError):  # the startd is away
                os.write(self.outgoing, f"{ad}- update:true\n".encode())
                self.sent, self.sent_at = ad, time.monotonic()
