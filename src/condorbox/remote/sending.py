"""Send the current folder to the pool, for a job to run in. For a retry, send what has changed."""

import hashlib
import os
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from condorbox.jobs import archives
from condorbox.jobs.archives import FILE, LINK, Entry, amount
from condorbox.jobs.caller import current_folder
from condorbox.jobs.model import CANCELLED, TROUBLED, Submit
from condorbox.remote import choosing, landing, listing, progress, saved
from condorbox.remote.connection import Connection, Patience
from condorbox.rules.messages import say


def _content(sent: saved.Sent, entry: Entry) -> Iterator[bytes]:
    """The digest is of the very bytes that go, whatever happens to the file meanwhile."""
    if entry.kind == FILE:
        digest = hashlib.sha256()
        for chunk in archives.read(Path(sent.folder, entry.name), entry.size):
            digest.update(chunk)
            yield chunk
        sent.digests[entry.name] = digest.hexdigest()
        sent.programs += [entry.name] * entry.is_a_program
    elif entry.kind == LINK:
        sent.digests[entry.name] = landing.link_digest(entry.target)


def _as_they_are_now(top: str, entries: Sequence[Entry]) -> Iterator[Entry]:
    """Minutes may have passed since they were chosen, and a file that was saved meanwhile must not go in part."""
    for each in entries:
        try:
            facts = os.lstat(Path(top, each.name))
        except OSError:
            continue
        yield each._replace(size=facts.st_size, changed=facts.st_mtime) if each.kind == FILE else each


def _put(pool: Connection, route: str, sent: saved.Sent, choice: choosing.Choice) -> str:
    """Return the folder on the pool."""
    with progress.bar(f"Sending {progress.count(choice.files, 'file')} to {pool.url}", choice.size) as counted:
        contents = ((each, counted(_content(sent, each))) for each in _as_they_are_now(sent.folder, choice.entries))
        folder: str = pool.call(f"PUT {route}", archives.pack(contents))["folder"]
    sent.save()  # before the job exists, so that its results can always find their way
    return folder


def send(pool: Connection, asked: Submit, excluded: Sequence[str]) -> Submit:
    """Return the job with its folder on the pool."""
    choice = choosing.choose(Path(top := os.path.realpath(current_folder())), excluded)
    landing.tell(choice.notes)
    files, size = progress.count(choice.files, "file"), choice.size
    planned = asked.needs._asdict() | {"env": None, "nodes": asked.nodes, "files": len(choice.entries), "size": size}

    def attempt() -> Submit:
        folder = pool.call("POST uploads", planned)["folder"]
        sent = saved.Sent(secrets.token_hex(16), top, {}, excluded=list(excluded))
        if asked.dry_run:
            say(f"{files} of {amount(size)} would go to {pool.url}")
        else:
            folder = _put(pool, f"uploads/{sent.key}", sent, choice)
        return asked._replace(caller=asked.caller._replace(folder=folder), key=sent.key)

    return Patience().repeat(attempt)


def _is_on_the_pool(sent: saved.Sent, job: str) -> Callable[[Entry], bool]:
    """It is as it was sent or fetched, or it is a result that came under another name."""
    renamed, programs = {key.partition("//")[2] for key in sent.digests}, set(sent.programs)

    def is_there(entry: Entry) -> bool:
        if (known := sent.digests.get(entry.name)) is None:
            return entry.name in renamed or bool(re.search(rf"\.job-{job}\b", entry.name))
        if entry.kind == LINK:  # it went with the shortest way to its target, or came as it is
            way = Path(os.path.relpath(entry.target, Path(sent.folder, entry.name).parent)).as_posix()
            if known == landing.link_digest(way):
                return True
        is_a_new_program = entry.is_a_program and entry.name not in programs
        return not is_a_new_program and known == landing.digest_of(Path(sent.folder, entry.name))

    return is_there


def update(pool: Connection, job: str) -> None:
    """Nothing goes if there is nothing to retry, which the pool will say."""
    whole = job.partition(".")[0]
    if not listing.job(listing.get(pool, f"jobs/{job}", limit=0)).count(*TROUBLED, *[CANCELLED] * (job != whole)):
        return
    if not (key := listing.get(pool, f"jobs/{whole}/results")["upload"]):
        return
    if not (sent := saved.of_job(key, whole)) or not sent.is_the_source:
        say(f"the folder that job {whole} came from is not here, so it runs in the copy that was sent")
        return
    choice = choosing.choose(Path(os.path.realpath(sent.folder)), sent.excluded, _is_on_the_pool(sent, whole))
    landing.tell(choice.notes)
    planned = {"files": len(choice.entries), "size": choice.size, "is_an_update": True}
    Patience().repeat(lambda: pool.call("POST uploads", planned))
    Patience().repeat(lambda: _put(pool, f"jobs/{whole}/upload", sent, choice))
    say(f"{progress.count(choice.files, 'new or changed file')} went to the pool from {sent.folder}")
