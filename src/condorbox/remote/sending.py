"""Send the current folder to the pool, for a job to run in."""

import hashlib
import os
import secrets
from collections.abc import Iterator, Sequence
from pathlib import Path

from condorbox.jobs import archives
from condorbox.jobs.archives import FILE, LINK, Entry, amount
from condorbox.jobs.caller import current_folder
from condorbox.jobs.model import Submit
from condorbox.remote import choosing, landing, progress, saved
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


def send(pool: Connection, asked: Submit, excluded: Sequence[str]) -> Submit:
    """Return the job with its folder on the pool."""
    choice = choosing.choose(Path(top := os.path.realpath(current_folder())), excluded)
    landing.tell(choice.notes)
    files, size = progress.count(sum(each.kind == FILE for each in choice.entries), "file"), choice.size
    planned = asked.needs._asdict() | {"env": None, "nodes": asked.nodes, "files": len(choice.entries), "size": size}

    def attempt() -> Submit:
        folder, sent = pool.call("POST uploads", planned)["folder"], saved.Sent(secrets.token_hex(16), top, {})
        if asked.dry_run:
            say(f"{files} of {amount(size)} would go to {pool.url}")
        else:
            with progress.bar(f"Sending {files} to {pool.url}", size) as counted:
                contents = ((each, counted(_content(sent, each))) for each in _as_they_are_now(top, choice.entries))
                folder = pool.call(f"PUT uploads/{sent.key}", archives.pack(contents))["folder"]
            sent.save()  # before the job exists, so that its results can always find their way
        return asked._replace(caller=asked.caller._replace(folder=folder), key=sent.key)

    return Patience().repeat(attempt)
