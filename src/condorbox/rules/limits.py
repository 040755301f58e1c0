"""What an admin limits: each user's CPUs, GPUs and share, and how long a job may run."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from condorbox.rules import parsing

LEAST_WEIGHT, MOST_WEIGHT = 0.01, 100


@dataclass(frozen=True)
class UserLimit:
    """A cap is on what the user's jobs have at once. None is no cap."""

    cpus: int | None = None
    gpus: int | None = None
    weight: float = 1.0

    @property
    def caps(self) -> dict[str, int]:
        """By HTCondor's name for the resource."""
        return {name: most for name, most in (("Cpus", self.cpus), ("GPUs", self.gpus)) if most is not None}

    def __str__(self) -> str:
        parts = [amount(most, name) for name, most in self.caps.items()]
        return ", ".join([*parts, *[f"weight {self.weight:g}"] * (self.weight != 1)])


@dataclass(frozen=True)
class Limits:
    max_time: int | None = None  # in seconds
    users: Mapping[str, UserLimit] = field(default_factory=dict)

    def of(self, user: str) -> UserLimit:
        return self.users.get(user, UserLimit())

    def dump(self) -> str:
        """As LIMITS_FILE has them."""
        users = {name: vars(limit) for name, limit in sorted(self.users.items())}
        return json.dumps({"maxTime": self.max_time and f"{self.max_time}s", "users": users})


def amount(count: int, resource: str) -> str:
    return f"{count} {resource[:3].upper()}{'s' * (count != 1)}"


def _weight(text: str) -> float:
    try:
        if LEAST_WEIGHT <= (value := float(text)) <= MOST_WEIGHT:
            return value
    except ValueError:
        pass
    raise ValueError(f"is not a number from {LEAST_WEIGHT} to {MOST_WEIGHT}. Write 2 for twice the usual share")


_cap = parsing.whole_number(0, 1_000_000)
PARSERS: Mapping[str, Callable[[str], Any]] = {"cpus": _cap, "gpus": _cap, "weight": _weight}  # by UserLimit's field
