"""Choose the files that go with a job whose worker cannot see its folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.jobs import folder

MOST_FILES, MOST_BYTES = 10_000, 1024**3
FIX = "Use a shared folder, or one with only the job's files"
PLAIN = re.compile(r"[\w.+=@~-]+( [\w.+=@~-]+)*")


def _walk(pending: list[os.DirEntry[str]]) -> Iterator[os.DirEntry[str]]:
    while pending:
        yield (entry := pending.pop())
        if entry.is_dir(follow_symlinks=False):
            pending += os.scandir(entry)


def _objection(entries: list[os.DirEntry[str]]) -> str | None:
    size = 0
    for count, entry in enumerate(_walk(entries), 1):
        if not (entry.is_file() or entry.is_dir(follow_symlinks=False)):
            return f"{entry.path} is a link to a folder, or is no ordinary file"
        if not os.access(entry, os.R_OK):
            return f"you may not read {entry.path}"
        size += entry.stat().st_size
        if count > MOST_FILES or size > MOST_BYTES:
            return f"it has more than {MOST_FILES:,} files or {MOST_BYTES // 1024**3} GiB"
    return None


def inputs(path: Path) -> list[str]:
    """For transfer_input_files. A home's hidden files stay behind, since they hold keys and other jobs' output."""
    entries, is_home = list(os.scandir(path)), path.samefile(folder.home())
    entries = [entry for entry in entries if not (is_home and entry.name.startswith("."))]
    names = sorted(entry.name for entry in entries) if is_home else ["./"]
    odd = next((name for name in names if is_home and not PLAIN.fullmatch(name)), None)
    if (
        not os.access(path, os.W_OK)
        or folder.root().is_relative_to(path) != is_home
        or path.is_relative_to(folder.root())
    ):
        cause: str | None = "results could not come back to it"
    else:
        cause = f"HTCondor cannot take the name {odd!r} there" if odd else _objection(entries)
    if cause:
        raise Problem(f"workers cannot see {path}, and it cannot be sent with the job, since {cause}. {FIX}")
    return names
