"""Choose the files that go with a job."""

import os
import stat
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from condorbox.jobs import archives
from condorbox.jobs.archives import FILE, FIX, FOLDER, IGNORE_FILE, LINK, MOST_BYTES, MOST_FILES, Entry, amount
from condorbox.remote import saved
from condorbox.rules.messages import Problem

DRAFT = ".condorbox-draft-"  # begins the name of a result that is still being written
LEFT_OUT = (".git", ".hg", "__pycache__", ".DS_Store", f"{DRAFT}*", ".ssh", ".gnupg", ".aws", ".kube", ".netrc")
JUNCTION = 0xA0000003  # Windows' other kind of link to a folder


class Choice(NamedTuple):
    entries: list[Entry]
    notes: list[str]

    @property
    def files(self) -> int:
        return sum(each.kind == FILE for each in self.entries)

    @property
    def size(self) -> int:
        return sum(each.size for each in self.entries)


def is_a_link(facts: os.stat_result) -> bool:
    return stat.S_ISLNK(facts.st_mode) or getattr(facts, "st_reparse_tag", 0) == JUNCTION


def has_the_login(folder: Path) -> bool:
    with suppress(OSError):
        return folder.samefile(saved.folder())
    return False


def _composed(text: str) -> str:
    """macOS may store an accent apart from its letter."""
    return unicodedata.normalize("NFC", text)


def _pattern(typed: str, top: Path) -> str:
    """Tab completes a name to ./data, to a full path, or on Windows to .\\data."""
    typed = f"./{Path(typed).relative_to(top)}" if Path(typed).is_relative_to(top) else typed.strip()
    typed = typed.replace(os.sep, "/")
    return typed[1:] if typed.startswith("./") else typed


def _patterns(top: Path, excluded: Sequence[str]) -> GitIgnoreSpec:
    """A later line wins, so a line with ! takes back one of ours."""
    try:
        content = (top / IGNORE_FILE).read_bytes() if os.path.lexists(top / IGNORE_FILE) else b""
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError:
        raise Problem(f"{IGNORE_FILE} is not UTF-8. Save it as UTF-8") from None
    lines = (*LEFT_OUT, *(_pattern(each, top) for each in (*text.splitlines(), *excluded)))
    try:
        return GitIgnoreSpec.from_lines(map(_composed, lines))
    except Exception as error:  # its own, or one of the re module
        raise Problem(f"--exclude or {IGNORE_FILE} has a pattern that .gitignore would not take: {error}") from None


def _is_a_program(path: Path, facts: os.stat_result) -> bool:
    if sys.platform != "win32":
        return bool(facts.st_mode & 0o100)
    with path.open("rb") as file:  # Windows has no bit for it
        return file.read(4).startswith((b"#!", b"\x7fELF"))


def _walk(top: Path, patterns: GitIgnoreSpec) -> Iterator[Entry]:
    """A link's target is still the full path that it leads to. Sockets and devices stay behind."""
    pending = [""]
    while pending:
        for last in sorted(os.listdir(top / (above := pending.pop()))):
            facts = (path := top / (name := above + last)).lstat()
            is_a_folder = stat.S_ISDIR(facts.st_mode) or (is_a_link(facts) and os.path.isdir(path))
            is_left_out = patterns.check_file(_composed(name) + "/" * is_a_folder).include
            if is_left_out or (is_a_folder and is_left_out is None and archives.is_an_environment(path)):
                continue
            if is_a_link(facts):
                yield Entry(name, LINK, target=os.path.realpath(path))
            elif is_a_folder and not has_the_login(path):
                pending.append(f"{name}/")
                yield Entry(name, FOLDER)
            elif stat.S_ISREG(facts.st_mode):
                if not os.access(path, os.R_OK):
                    raise Problem(f"you may not read {path}. {FIX}")
                yield Entry(name, FILE, facts.st_size, facts.st_mtime, _is_a_program(path, facts))


def _within_limits(top: Path, entries: Iterator[Entry]) -> Iterator[Entry]:
    """It stops at the limit, so it names the largest of what it has seen by then."""
    size, counts, sizes = 0, Counter[str](), Counter[str]()
    for count, entry in enumerate(entries, 1):
        counts[first := entry.name.partition("/")[0]] += 1
        sizes[first] += entry.size
        if count > MOST_FILES or (size := size + entry.size) > MOST_BYTES:
            name, most = (counts if count > MOST_FILES else sizes).most_common(1)[0]
            limit, share = (
                (f"{MOST_FILES:,} files", f"{most:,}") if count > MOST_FILES else (amount(MOST_BYTES), amount(most))
            )
            cause = f"{top} has more than {limit}, the most that can go with a job"
            raise Problem(f"{cause}, and {name} alone has at least {share}. {FIX}")
        yield entry


def choose(top: Path, excluded: Sequence[str], is_there: Callable[[Entry], bool] = lambda _entry: False) -> Choice:
    """`top` has no link in its path. What `is_there` on the pool already does not go, and counts for no limit."""
    if Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(top) or has_the_login(top):
        fix = "Change to a folder with the job's files. To send nothing, and run in your home on the pool: --folder ~"
        raise Problem(f"{top} would go with the job, and with it your keys and private files. {fix}")
    choice, targets = Choice([], []), {str(top)}

    def missing() -> Iterator[Entry]:
        for each in _walk(top, _patterns(top, excluded)):
            targets.update([str(top / each.name)] * (each.kind != LINK))
            if not is_there(each):
                yield each

    try:
        found = list(_within_limits(top, missing()))
    except OSError as error:
        raise Problem(f"cannot read {error.filename}: {error.strerror}. {FIX}") from None
    for each in found:
        if each.kind != LINK:
            choice.entries.append(each)
        elif each.target in targets:
            target = Path(os.path.relpath(each.target, (top / each.name).parent)).as_posix()
            choice.entries.append(each._replace(target=target))
        else:
            choice.notes.append(
                f"the link {each.name} stays behind, since it leads to {each.target}, which is not sent"
            )
    return choice
