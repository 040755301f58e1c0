"""Write a job's results into the folder that it came from. Nothing there is lost, and nothing outside it is touched."""

import hashlib
import os
import re
import secrets
import stat
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import quote

from condorbox.jobs import archives
from condorbox.jobs.archives import FOLDER, LINK, Content, Entry
from condorbox.remote import choosing, saved
from condorbox.rules.messages import say

MOST_NOTES, LONGEST_NAME = 10, 255
NOT_ON_WINDOWS = re.compile(
    r'[\x00-\x1f<>:"\\|?*\udc80-\udcff]|[. ]\Z|\A(?=(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³]) *(\.|\Z)).',
    re.IGNORECASE,
)
NOT_ON_MACOS = re.compile("[\udc80-\udcff]")


def tell(notes: Sequence[str]) -> None:
    for note in notes[:MOST_NOTES]:
        say(note)
    if notes[MOST_NOTES:]:
        say(f"... and {len(notes) - MOST_NOTES:,} more like these")


def link_digest(target: str) -> str:
    return f"link to {target}"


def _shortened(name: str, room: int) -> str:
    if len(os.fsencode(name)) <= room:
        return name
    start = os.fsencode(name)[: room - 9].decode(errors="ignore")
    return f"{start}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}"


def spelt_for(system: str, name: str) -> str:
    """One step of a path, with %XX for what this system would refuse, or take for a drive, a device or a folder."""
    if forbidden := {"win32": NOT_ON_WINDOWS, "darwin": NOT_ON_MACOS}.get(system):
        name = forbidden.sub(lambda c: f"%{ord(c[0]):02X}" if c[0].isascii() else quote(os.fsencode(c[0])), name)
    return _shortened(name, LONGEST_NAME)


def _is_a_repository(path: Path) -> bool:
    """Git runs what its folder says. A disk may have several spellings for one name."""
    names = (path.name, os.path.basename(os.path.realpath(path)))
    visible = ("".join(letter for letter in name if unicodedata.category(letter) != "Cf") for name in names)
    return any(name.casefold().rstrip(". ") in (".git", "git~1", ".hg") for name in visible)


def _look(path: Path) -> tuple[int, ...] | None:
    """Enough to tell that a file has changed. None if there is none."""
    try:
        return (facts := path.lstat()).st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
    except FileNotFoundError:
        return None


def digest_of(path: Path) -> str:
    if stat.S_ISLNK((facts := path.lstat()).st_mode):
        return link_digest(os.readlink(path))
    if not stat.S_ISREG(facts.st_mode) or not os.access(path, os.R_OK):
        return "no file that can be compared"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(draft: Path, entry: Entry, content: Content) -> str:
    """Return its digest. It is on the disk by then, since the pool will delete its own copy."""
    if entry.kind == LINK:
        draft.symlink_to(entry.target)
        return link_digest(entry.target)
    digest, mode = hashlib.sha256(), 0o777 if entry.is_a_program else 0o666
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        for chunk in content:
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())
    os.utime(draft, (entry.changed, entry.changed))
    return digest.hexdigest()


class Landing:
    def __init__(self, sent: saved.Sent, job: str, system: str = sys.platform) -> None:
        self.top, self.digests, self.job, self.system = Path(sent.folder), sent.digests, job, system
        self.programs = sent.programs
        self.folders = {"": self.top}  # by their names on the pool
        self.written, self.notes, self.failures = 0, list[str](), list[str]()

    def _places(self, folder: Path, name: str) -> Iterator[Path]:
        """Its own, and then those beside it: out.csv, out.job-12.csv, out.job-12-2.csv."""
        if not _is_a_repository(own := folder / (name := spelt_for(self.system, name))):
            yield own
        stem, suffix = (own.stem, own.suffix) if len(own.suffix) < 16 else (name, "")
        for number in count(1):
            ending = f".job-{self.job}{f'-{number}' * (number > 1)}{suffix}"
            yield folder / (_shortened(stem, LONGEST_NAME - len(os.fsencode(ending))) + ending)

    def _name(self, path: Path) -> str:
        return path.relative_to(self.top).as_posix()

    def _note_the_place(self, name: str, place: Path) -> None:
        if place.name == (last := name.rpartition("/")[2]):
            return
        own = place.with_name(spelt_for(self.system, last))
        if place == own:
            cause = f"this system cannot have the name {name}"
        elif _is_a_repository(own) or os.path.isdir(own):
            cause = f"no job may write to {name} here"
        else:
            cause = f"{name} has changed here" if name in self.digests else f"you have a {name} that was not sent"
        self.notes.append(f"{cause}, so the job's is {self._name(place)}")

    def _may_hold_results(self, place: Path) -> bool:
        if not os.path.lexists(place):
            place.mkdir()
        is_a_folder = stat.S_ISDIR((facts := place.lstat()).st_mode) and not choosing.is_a_link(facts)
        return is_a_folder and not archives.is_an_environment(place) and not choosing.has_the_login(place)

    def _folder(self, name: str) -> Path:
        """Each step is a real folder, so no link leads a result elsewhere."""
        reached = ""
        for step in name.split("/") if name else ():
            above, reached = self.folders[reached], f"{reached}/{step}".lstrip("/")
            if reached not in self.folders:
                self.folders[reached] = next(filter(self._may_hold_results, self._places(above, step)))
                self._note_the_place(reached, self.folders[reached])
        return self.folders[name]

    def _settles(self, name: str, draft: Path, digest: str, place: Path) -> bool:
        """Whether that place has the result now, or has had it and been edited since."""
        key = name if self._name(place) == name else f"{name}//{self._name(place)}"  # no file takes another's place
        known, before = self.digests.get(key), _look(place)
        if before and digest == known:
            return True
        if before and (present := digest_of(place)) == digest:
            self.digests[key] = digest
            return True
        if before and present != known:
            return False
        if before and not draft.is_symlink() and not place.is_symlink():
            draft.chmod(stat.S_IMODE(place.stat().st_mode))  # a private file stays private
        if _look(place) != before:
            return False
        draft.replace(place)
        self.digests[key], self.written = digest, self.written + 1
        return True

    def _file(self, entry: Entry, content: Content) -> None:
        above, _, last = entry.name.rpartition("/")
        draft = self._folder(above) / f"{choosing.DRAFT}{secrets.token_hex(8)}"
        try:
            digest = _write(draft, entry, content)
            settles = partial(self._settles, entry.name, draft, digest)
            self._note_the_place(entry.name, next(filter(settles, self._places(draft.parent, last))))
            self.programs += [entry.name] * entry.is_a_program
        finally:
            draft.unlink(missing_ok=True)

    def take(self, entry: Entry, content: Content) -> None:
        """For an entry of `archives.unpack`. One that cannot be written does not keep the others away."""
        try:
            if entry.kind == FOLDER:
                self._folder(entry.name)
            elif entry.kind == LINK and (self.system == "win32" or {"", ".."} & set(entry.target.split("/"))):
                self.notes.append(f"the job's link from {entry.name} to {entry.target} is not made here")
            else:
                self._file(entry, content)
        except OSError as error:
            self.failures.append(f"cannot write {entry.name}: {error.strerror}")
