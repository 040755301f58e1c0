"""What can differ between kinds of set-up. Each default is what our own images do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Profile:
    # From the role and the settings that the user gave, to defaults for other settings.
    defaults: Callable[[str, Values], Values] = lambda _role, _given: {}
    # From the names of the settings that the user gave, to macros for config.d that replace the usual ones.
    macros: Callable[[frozenset[str]], Values] = lambda _given: {}
    needs_head: bool = True  # whether a setting has to name the head, and not only a config file
    runs_jobs_as_owners: bool = False  # even with no shared folder
    keeps_homes_on_the_volume: bool = True
    keeps_users_apart: bool = True
    read_only_folders: tuple[Path, ...] = (Path("/"),)  # the parts of the base that only root may write to
