"""What this machine remembers, for its user alone: the login, and the folders that it has sent."""

import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import click

from condorbox.rules.messages import Problem
from condorbox.rules.private import write_private

FORMAT = 1  # of both kinds of file


def folder() -> Path:
    return Path(click.get_app_dir("condorbox", roaming=False))


def _write(path: Path, content: dict[str, Any]) -> None:
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder().chmod(0o700)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write_private(draft, json.dumps({"format": FORMAT, **content}).encode())
        draft.replace(path)
    except OSError as error:
        raise Problem(f"cannot write {path}: {error.strerror}") from None


def _read(path: Path, fields: set[str], fix: str) -> dict[str, Any] | None:
    if not os.path.exists(path):
        return None
    try:
        if (stored := json.loads(path.read_bytes()))["format"] > FORMAT:
            raise Problem(f"{path} is from a newer condorbox. Use that release")
        return {name: stored[name] for name in fields}
    except (OSError, ValueError, LookupError, TypeError):
        raise Problem(f"{path} is damaged, or cannot be read. {fix}") from None


@dataclass(frozen=True)
class Login:
    url: str
    token: str = field(repr=False)

    def save(self) -> None:
        _write(folder() / "login.json", asdict(self))


def login() -> Login | None:
    stored = _read(folder() / "login.json", {"url", "token"}, "Run condorbox login again, or condorbox logout")
    return Login(**stored) if stored else None


def log_out() -> bool:
    """Return whether there was a login."""
    try:
        (folder() / "login.json").unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise Problem(f"cannot delete {error.filename}: {error.strerror}") from None
    return True


@dataclass
class Sent:
    """It is kept until the pool has deleted the upload."""

    key: str  # of the upload and its job
    folder: str
    digests: dict[str, str]  # of each file as it was sent, or as it was last written here from the results
    job: str | None = None  # until the pool has answered
    excluded: list[str] = field(default_factory=list)  # the job's own patterns
    programs: list[str] = field(default_factory=list)  # the files that went or came as executable
    is_the_source: bool = True  # and not a folder that was made for the results alone

    def save(self) -> None:
        _write(folder() / f"sent/{self.key}.json", vars(self) | {"programs": sorted(set(self.programs))})

    def forget(self) -> None:
        (folder() / f"sent/{self.key}.json").unlink(missing_ok=True)


def sent(key: str) -> Sent | None:
    if not re.fullmatch("[0-9a-f]{32}", key):
        return None
    stored = _read(folder() / f"sent/{key}.json", set(Sent.__annotations__), "Its job's results are on the pool")
    return Sent(**stored) if stored else None


def of_job(key: str, job: str) -> Sent | None:
    """If this machine knows that job's folder, and still has it."""
    return found if (found := sent(key)) and found.job in (job, None) and os.path.isdir(found.folder) else None
