"""What `condorbox invite` wrote: a folder with the pool's address and a worker's token, in a file each."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from condorbox.rules import parsing
from condorbox.rules.messages import Problem
from entrypoint.settings.declarations import DEFAULT_INVITATION_DIR

ADDRESS, TOKEN = "address", "token"


def _address(path: Path) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise Problem(f"cannot read {path}: {error.strerror}. Mount what `condorbox invite` wrote there") from None
    return parsing.named(str(path), text.strip(), parsing.address)


def complete(given: Mapping[str, Any]) -> dict[str, Any]:
    """Add the settings that an invitation stands for, if there is one. What is given wins."""
    folder = given.get("POOL_INVITATION_DIR", DEFAULT_INVITATION_DIR)
    if "POOL_INVITATION_DIR" not in given and not os.path.exists(folder):
        return dict(given)
    pool = given.get("CONDOR_HOST") or _address(folder / ADDRESS)
    # A parallel job's nodes call each other directly, which nothing on the pool's own network could.
    defaults = {"POOL_INVITATION_DIR": folder, "CONDOR_HOST": pool, "CCB_ADDRESS": pool, "DEDICATED_SCHEDULER": None}
    return defaults | dict(given)
