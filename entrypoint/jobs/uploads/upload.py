"""One upload: the job's folder, a list of what was sent, and so what the job has written."""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from condorbox.jobs import archives
from condorbox.jobs.archives import FILE, FOLDER, LINK, Entry
from condorbox.rules.messages import Problem
from entrypoint.jobs import folder, freshness
from entrypoint.system import files

FORMAT = 1  # of an upload's list
KINDS = {stat.S_IFREG: FILE, stat.S_IFDIR: FOLDER, stat.S_IFLNK: LINK}


def root() -> Path:
    (path := folder.root().with_name("uploads")).mkdir(mode=0o700, exist_ok=True)
    return path


def _walk(top: Path) -> Iterator[tuple[str, os.stat_result]]:
    """It follows no link. It opens what a job has closed to its owner, which could not be sent or deleted."""
    pending, is_on_nfs = [""], files.is_on_nfs(top)
    while pending:
        for each in list(os.scandir(top / (above := pending.pop()))):
            if is_on_nfs:
                freshness.refresh_file(each.path)
            facts = each.stat(follow_symlinks=False)
            needed = {stat.S_IFDIR: 0o700, stat.S_IFREG: 0o400}.get(stat.S_IFMT(facts.st_mode), 0)
            if needed & ~facts.st_mode:
                os.chmod(each, facts.st_mode | needed)
                facts = os.lstat(each)
            yield above + each.name, facts
            pending += [f"{above}{each.name}/"] * stat.S_ISDIR(facts.st_mode)


def mark(facts: os.stat_result) -> str:
    """It changes with any write, since no program can set the last of these."""
    return "folder" if stat.S_ISDIR(facts.st_mode) else f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


class Changes(NamedTuple):
    entries: list[Entry]
    version: str  # which differs after any further change
    environments: list[str]  # those that the job has made, which stay behind


class Upload:
    def __init__(self, path: Path) -> None:
        self.path, self.files, self.listed = path, path / "files", path / "sent.json"
        self.fetched = path / "fetched"  # it holds the version of the changes that a laptop has

    def write_the_list(self, marks: dict[str, str] | None = None) -> None:
        """By default, of all that is there."""
        marks = {name: mark(facts) for name, facts in _walk(self.files)} if marks is None else marks
        (draft := self.listed.with_suffix(".draft")).write_text(json.dumps({"format": FORMAT, "files": marks}))
        draft.replace(self.listed)

    def is_fetched(self, version: str) -> bool:
        return self.fetched.exists() and self.fetched.read_text() == version

    def sent(self) -> dict[str, str]:
        """If the list is lost, everything counts as a result."""
        with suppress(OSError, ValueError):
            if (stored := json.loads(self.listed.read_bytes()))["format"] > FORMAT:
                raise Problem("this job's folder is from a newer condorbox. Use that release")
            return dict(stored["files"])
        return {}

    def changes(self) -> Changes:
        sent, entries, version = self.sent(), [], hashlib.sha256()
        environments, behind = list[str](), set[str]()
        for name, facts in sorted(_walk(self.files)):
            (above, _, last), kind = name.rpartition("/"), KINDS.get(stat.S_IFMT(facts.st_mode))
            if above in behind or last == "__pycache__":
                behind.add(name)
            elif kind == FOLDER and name not in sent and archives.is_an_environment(self.files / name):
                behind.add(name)
                environments.append(name)
            elif kind and sent.get(name) != mark(facts):
                size, target = facts.st_size * (kind == FILE), os.readlink(self.files / name) if kind == LINK else ""
                entries.append(Entry(name, kind, size, facts.st_mtime, bool(facts.st_mode & 0o100), target))
                version.update(os.fsencode(f"{name}\0{mark(facts)}\0"))
        return Changes(entries, version.hexdigest(), environments)

    def packed(self, entries: list[Entry]) -> Iterator[bytes]:
        return archives.pack(
            (each, archives.read(self.files / each.name, each.size) if each.kind == FILE else ()) for each in entries
        )

    def remove(self) -> None:
        """It loses its name first, so that nobody takes half of it for the whole."""
        with suppress(FileNotFoundError):  # another request may be quicker
            gone = self.path.rename(self.path.with_name(f".gone-{os.urandom(8).hex()}"))
            for _ in _walk(gone):
                pass
            shutil.rmtree(gone)
