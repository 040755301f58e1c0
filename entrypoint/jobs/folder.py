"""A job's folder in its owner's home: its request, its variables and its output. Each retry gets another."""

import json
import os
import pwd
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from condorbox.jobs.model import Caller, Environment, Needs, Submit
from condorbox.rules.messages import Problem
from condorbox.rules.private import write_private

FORMAT = 1  # of REQUEST
REQUEST, TASKS, LOG = "request.json", "tasks", "log"
VARIABLES = ".condor_variables"  # a name that does not come back from a sandbox
Tasks = Sequence[tuple[int, str | None]]  # each one's number and item


def user() -> str:
    return pwd.getpwuid(os.getuid()).pw_name


def home() -> Path:
    return Path(pwd.getpwuid(os.getuid()).pw_dir)


def root() -> Path:
    for each in (home() / ".condorbox", path := home() / ".condorbox/jobs"):
        each.mkdir(mode=0o700, exist_ok=True)
    return path


def rows(tasks: Tasks) -> str:
    """As HTCondor's `queue` takes them."""
    return "".join(f"{number} {quote(item or '')}\n" for number, item in tasks)


def make(asked: Submit, tasks: Tasks, variables: Mapping[str, str]) -> Path:
    path = root() / (asked.key or f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}")
    path.mkdir(mode=0o700)
    caller = asked.caller._asdict() | {"environments": [each._asdict() for each in asked.caller.environments]}
    request = {"format": FORMAT, "needs": asked.needs._asdict(), "caller": caller}
    request |= {name: getattr(asked, name) for name in ("command", "name", "nodes", "launcher")}
    write_private(path / REQUEST, json.dumps(request).encode())
    write_private(path / TASKS, rows(tasks).encode())
    write_private(path / VARIABLES, b"".join(os.fsencode(f"{name}={value}\0") for name, value in variables.items()))
    return path


def remove(path: Path) -> None:
    for file in path.iterdir():
        file.unlink()
    path.rmdir()


def request(path: str) -> Submit:
    """Without its items."""
    try:
        stored = json.loads(Path(path, REQUEST).read_bytes())
    except (OSError, ValueError):
        raise Problem(f"{path}/{REQUEST} is gone or damaged, so this job cannot be retried. Submit it again") from None
    if stored.pop("format") > FORMAT:
        raise Problem("this job is from a newer condorbox. Use that release, or submit it again")
    caller = stored["caller"] | {"environments": [Environment(**each) for each in stored["caller"]["environments"]]}
    return Submit(**stored | {"needs": Needs(**stored["needs"]), "caller": Caller(**caller)})


def tasks(path: str) -> Tasks:
    """Empty if the folder has been deleted."""
    try:
        lines = Path(path, TASKS).read_text().splitlines()
        return [(int(number), unquote(item) or None) for number, _, item in (line.partition(" ") for line in lines)]
    except (OSError, ValueError):
        return []
