"""Fetch what a job wrote, and tell the pool when it may delete its copy."""

import os
import shutil
from itertools import count
from typing import Any

from condorbox.jobs import archives
from condorbox.jobs.archives import amount
from condorbox.jobs.caller import current_folder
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
        if results["size"] > shutil.disk_usage(folder := self.sent.folder).free:
            raise Problem(f"the disk of {folder} has no room for the job's {amount(results['size'])}. Free some space")
        try:
            if results["entries"]:
                self.patience.repeat(lambda: self._rest(results["size"]))
        finally:
            self.sent.save()
            landing.tell(self.landing.notes)
        if failures := self.landing.failures:
            raise Problem(failures[0] + f" (and {len(failures) - 1:,} more)" * bool(failures[1:]))
        version = {"version": results["version"], "keep": not self.sent.is_the_source}
        if self.patience.repeat(lambda: self.pool.call(f"POST {self.route}/fetched", version))["is_deleted"]:
            self.sent.forget()


def _new_folder(key: str, job: str) -> saved.Sent:
    """Later results of that job come to it too."""
    paths = (os.path.join(current_folder(), f"job-{job}{f'-{number}' * (number > 1)}") for number in count(1))
    try:
        os.mkdir(path := next(each for each in paths if not os.path.lexists(each)))
    except OSError as error:
        raise Problem(f"cannot make {error.filename}: {error.strerror}. Change to another folder") from None
    say(
        f"the folder that job {job} came from is not here, so its files come to the new folder {os.path.basename(path)}"
    )
    return saved.Sent(key, path, {}, job, is_the_source=False)


def _fetch(pool: Connection, job: str) -> None:
    results = Patience().repeat(lambda: pool.call(f"GET jobs/{job}/results"))
    if not results["upload"]:
        return
    if not results["has_ended"]:
        say(f"the job's files come back when all its tasks have ended, with: condorbox wait {job}")
        return
    if not (sent := saved.of_job(results["upload"], job)):
        if not results["entries"]:
            return
        if results["is_fetched"]:
            say("the job's files have been fetched already, to a folder that is not here")
            return
        sent = _new_folder(results["upload"], job)
    (fetching := Fetch(pool, job, sent)).all_of(results)
    landing.tell(
        [f"the job made the Python environment {each}, which stays behind" for each in results["environments"]]
    )
    if written := fetching.landing.written:
        say(f"{progress.count(written, 'file')} came back to {sent.folder}")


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
