"""Read LIMITS_FILE, and the copy of it that is in force on this node."""

import json
from pathlib import Path

from condorbox.jobs import values
from condorbox.rules import layout, parsing
from condorbox.rules.limits import PARSERS, Limits, UserLimit
from condorbox.rules.messages import Problem

IN_FORCE = Path(layout.LIMITS_IN_FORCE)
EXAMPLE = '{"maxTime": "12h", "users": {"alice": {"cpus": 4, "gpus": 1, "weight": 2}}}'


def _user(file: Path, name: str, given: dict[str, object]) -> UserLimit:
    parsing.named(f"a user in {file}", name, parsing.account)
    named = {key: str(value) for key, value in given.items() if value is not None}
    return UserLimit(**{k: parsing.named(f"{name}'s {k} in {file}", v, PARSERS[k]) for k, v in named.items()})


def read(file: Path) -> Limits:
    try:
        given = json.loads(file.read_text("utf-8-sig").strip() or "{}")
        time, users = given.pop("maxTime", None), given.pop("users", None) or {}
        if given:
            raise KeyError(*given)
        longest = parsing.named(f"maxTime in {file}", str(time), values.duration) if time else None
        return Limits(longest, {name: _user(file, name, each or {}) for name, each in users.items()})
    except (ValueError, KeyError, AttributeError, TypeError):
        raise Problem(f"LIMITS_FILE {file} is malformed. Write it like {EXAMPLE}") from None


def current() -> Limits:
    return read(IN_FORCE) if IN_FORCE.exists() else Limits()
