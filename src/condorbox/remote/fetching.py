"""Fetch what a job wrote, and tell the pool when it may delete its copy."""

import os
import shutil
import sys
from typing import Any

from condorbox.jobs import archives
from condorbox.jobs.archives import amount
from condorbox.remote import landing, progress, saved
from condorbox.remote.connection import Connection, Patience, query
from condorbox.rules.messages import Problem, say


class Fetch:
    """After a lost connection it goes on with the file that was cut off."""

    def __init__(self, pool: Connection, job: str, sent: saved.Sent) -> None:
        self.pool, self.route, self.sent = pool, f"jobs/{job}/results", sent
        self.landing, self.patience = landing.Landing(sent, job), Patience()
        self.taken = self.taken_size = 0

    def _rest(self, size: int) -> None:
        chunks = self.pool.stream(query(f"GET {self.route}/archive", skip=self.taken), self.patience)
        with progress.bar(f"Fetching the results from {self.pool.url}", size - self.taken_size) as counted:
            for entry, content in archives.unpack(chunks):
                self.landing.take(entry, counted(content))
                self.taken, self.taken_size = self.taken + 1, self.taken_size + entry.size

    def all_of(self, results: Any) -> None:
        """If the results change meanwhile, the pool does not take them for fetched, since their version differs."""
        if not os.path.isdir(folder := self.sent.folder):
            raise Problem(f"the job came from {folder}, which is gone. Make that folder again")
        if results["size"] > shutil.disk_usage(folder).free:
            raise Problem(f"the disk of {folder} has no room for the job's {amount(results['size'])}. Make some")
        try:
            if results["entries"]:
                self.patience.repeat(lambda: self._rest(results["size"]))
        finally:
            self.sent.save()
            landing.tell(self.landing.notes)
        if failures := self.landing.failures:
            raise Problem(failures[0] + f" (and {len(failures) - 1:,} more)" * bool(failures[1:]))
        version = {"version": results["version"]}
        if self.patience.repeat(lambda: self.pool.call(f"POST {self.route}/fetched", version))["is_deleted"]:
            self.sent.forget()


def _fetch(pool: Connection, job: str) -> None:
    results = Patience().repeat(lambda: pool.call(f"GET jobs/{job}/results"))
    if not results["upload"]:
        return
    if not results["has_ended"]:
        say(f"the job's files come back when all its tasks have ended, with: condorbox wait {job}")
    elif (sent := saved.sent(results["upload"])) and sent.job in (job, None):
        (fetching := Fetch(pool, job, sent)).all_of(results)
        landing.tell(
            [f"the job made the Python environment {each}, which stays behind" for each in results["environments"]]
        )
        if (written := fetching.landing.written) and (sys.stderr.isatty() or sent.folder != os.path.realpath(".")):
            say(f"{progress.count(written, 'file')} came back to {sent.folder}")
    elif results["entries"]:
        say(f"the job's files stay on the pool until the machine that sent it runs: condorbox wait {results['job']}")


def fetch(pool: Connection, job: str) -> None:
    job = job.partition(".")[0]
    again = f"The results stay on the pool. To fetch them: condorbox wait {job}"
    try:
        _fetch(pool, job)
    except Problem as problem:
        raise Problem(f"{problem}. {again}") from None
    except KeyboardInterrupt:
        say(again)
        raise
