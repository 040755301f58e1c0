"""Make a password, and write a file that only its owner can read."""

import os
import secrets
from pathlib import Path


def new_password() -> str:
    return secrets.token_urlsafe(32)


def write_private(path: Path, content: bytes, *, replace: bool = True) -> None:
    """The file is always a new one, so no link or earlier mode at that name can expose it."""
    if replace:
        path.unlink(missing_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)
