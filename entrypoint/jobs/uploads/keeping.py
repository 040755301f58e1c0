"""Which upload a job has, whether a new one would be taken, and when an old one is deleted."""

import time
from contextlib import suppress
from pathlib import Path

from condorbox.jobs.archives import FIX, amount
from condorbox.jobs.model import SUCCEEDED, Job, Submit
from condorbox.rules.messages import Problem
from entrypoint.condor import pool
from entrypoint.jobs import finding, folder
from entrypoint.jobs.listing import ledger
from entrypoint.jobs.starting import placement, sandbox
from entrypoint.jobs.uploads import receiving
from entrypoint.jobs.uploads.upload import Upload, root
from entrypoint.settings import node

KEPT_SECONDS, ABANDONED_SECONDS = 7 * 86400, 86400


def empty_folder() -> Path:
    """It stands in for an upload that has not been sent."""
    (path := root() / "dry-run").mkdir(exist_ok=True)
    return path


def check(asked: Submit, files: int, size: int) -> None:
    """Refuse a job that would be refused after the upload. The job's folder is the empty one."""
    placement.choose(asked, this := node.load())
    if files > sandbox.MOST_FILES or size > sandbox.MOST_BYTES:
        try:  # with a folder that never goes to a sandbox, to learn whether the job can do without one
            placement.choose(asked._replace(caller=asked.caller._replace(folder=str(folder.root()))), this)
        except Problem:
            limit = f"{sandbox.MOST_FILES:,} files and {amount(sandbox.MOST_BYTES)}"
            cause = f"this job's workers lack the homes, so each task gets a copy of the folder, of at most {limit}"
            raise receiving.TooLarge(f"{cause}. {FIX}") from None


def of_job(job: str) -> tuple[Job, Upload | None]:
    whole, (first, *_) = finding.own(job.partition(".")[0], "fetch its results", lambda _states: set())
    for request in finding.requested(first):
        upload = Upload(root() / Path(request.folder).parent.name)
        if str(upload.files) == request.folder and upload.files.is_dir():
            return whole, upload
    return whole, None


def _is_in_use(upload: Upload) -> bool:
    inside, has_not_ended = pool.quoted(f"{upload.path}/"), "JobStatus != 4 && TerminationPending =!= true"
    return pool.has_job(f"substr(Iwd, 0, size({inside})) =?= {inside} && {has_not_ended}")


def note_fetched(whole: Job, upload: Upload, version: str, *, keep: bool) -> bool:
    """Return whether it has been deleted."""
    if (changes := upload.changes()).version != version:
        return False
    if whole.count(SUCCEEDED) == whole.count() and not (keep or changes.environments) and not _is_in_use(upload):
        upload.remove()
        return True
    upload.fetched.write_text(version)
    upload.path.touch()
    return False


def _last_ran(upload: Upload) -> float:
    """A laptop gives its job the same key as its upload."""
    job = ledger.queued_from(str(folder.root() / upload.path.name))
    return max(task.changed for task in finding.find(str(job))[1]) if job else 0


def _is_needed(upload: Upload) -> bool:
    changes = upload.changes()
    if changes.entries and not upload.is_fetched(changes.version):
        return True
    return _is_in_use(upload) or _last_ran(upload) > time.time() - KEPT_SECONDS


def tidy() -> None:
    """Delete the caller's old uploads, but for results that nobody has fetched. One that stays is left for a week."""
    for upload in map(Upload, root().iterdir()):
        with suppress(OSError, Problem):
            age = time.time() - upload.path.stat().st_mtime
            if upload.path.name.startswith((".draft-", ".gone-")):  # its process was killed, if it is old
                if age > ABANDONED_SECONDS:
                    upload.remove()
            elif age > KEPT_SECONDS and upload.listed.exists():
                upload.path.touch() if _is_needed(upload) else upload.remove()
