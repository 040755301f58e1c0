"""Make pool passwords."""

import os
import secrets
from pathlib import Path

from condorbox.console import Error


def generate() -> str:
    return secrets.token_urlsafe(32) + "\n"


def write(path: Path) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise Error(f"{path} exists, and a pool may depend on it. Name another file") from None
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    with open(descriptor, "w") as file:
        file.write(generate())
