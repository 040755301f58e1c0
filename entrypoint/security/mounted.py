"""Find and read the secrets that users mount. No message here repeats their content."""

import os
import stat
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from condorbox.rules.messages import Problem, warn
from entrypoint import profiles
from entrypoint.profiles import official, prp
from entrypoint.security import keys
from entrypoint.settings import invitation
from entrypoint.settings.declarations import DEFAULT_CREDENTIALS_DIR, DEFAULT_PASSWORD_FILE, Settings
from entrypoint.system import files

MAX_PASSWORD_BYTES = 1024
MAX_TOKEN_FILE_BYTES = 65536
SHORT_PASSWORD = 16
MAKE_ONE = "Make one with: condorbox secret poolpasswd"


@dataclass(frozen=True)
class Secrets:
    """Where this node's secrets are."""

    password: Path | None
    old_password: Path | None
    credentials: Path | None
    stored_keys: Mapping[str, Path]
    tokens: tuple[Path, ...]


def find(settings: Settings) -> Secrets:
    def first(*usual: Path) -> Path | None:
        return next(filter(os.path.exists, usual), None)

    current = settings.password_file or first(DEFAULT_PASSWORD_FILE, prp.PASSWORD)
    stored = first(*profiles.STORED_PASSWORDS)
    tokens = (*filter(os.path.exists, [official.TOKEN]), *files.files_in(official.TOKENS))
    return Secrets(
        password=current,
        old_password=settings.old_password_file or first(Path(f"{current or DEFAULT_PASSWORD_FILE}.old")),
        credentials=settings.credentials_dir or first(DEFAULT_CREDENTIALS_DIR),
        stored_keys=({keys.POOL: stored} if stored else {})
        | {path.name: path for path in files.files_in(official.KEYS)},
        tokens=(settings.invitation / invitation.TOKEN,) if settings.invitation else tokens,
    )


def _read(path: Path, limit: int) -> bytes:
    try:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            # Docker makes a folder when the file to mount does not exist.
            raise Problem(f"{path} is a folder, not a file. Check that the file you mount there exists")
        if not stat.S_ISREG(mode):
            raise Problem(f"{path} is not a plain file. Mount one there")
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except FileNotFoundError:
        raise Problem(f"{path} does not exist. Mount the secret there") from None
    except OSError as error:
        raise Problem(f"cannot read {path}: {error.strerror}. Let this container's uid read it") from None
    if len(content) > limit:
        raise Problem(f"{path} is larger than {limit} bytes. Check that it is the right file")
    return content


def _text(path: Path, limit: int) -> str:
    try:
        return _read(path, limit).decode("utf-8-sig").replace("\r\n", "\n").strip()
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text. Save it as plain text, not UTF-16 or a stored key") from None


def password(path: Path) -> bytes:
    text = _text(path, MAX_PASSWORD_BYTES)
    if not text:
        raise Problem(f"{path} is empty. {MAKE_ONE}")
    if "\0" in text or b"\0" in keys.scramble(text.encode()):
        raise Problem(f"{path} holds a character at which HTCondor would cut the password short. {MAKE_ONE}")
    if len(text) < SHORT_PASSWORD:
        warn(f"the password in {path} is short (under {SHORT_PASSWORD} characters) and could be guessed. {MAKE_ONE}")
    return text.encode()


def proxy_secret(path: Path) -> bytes:
    if len(text := _text(path, MAX_PASSWORD_BYTES)) < SHORT_PASSWORD or not text.isascii():
        raise Problem(f"{path} needs {SHORT_PASSWORD} ASCII characters or more. Make it with: condorbox secret FILE")
    return text.encode()


def stored_key(path: Path) -> bytes:
    # Old versions of condor_store_cred padded the file.
    if not (content := _read(path, MAX_PASSWORD_BYTES).rstrip(b"\0")):
        raise Problem(f"{path} is empty. Make it with: condor_store_cred -f FILE")
    return keys.scramble(content)


def tokens(path: Path) -> list[str]:
    lines = (line.strip() for line in _text(path, MAX_TOKEN_FILE_BYTES).splitlines())
    found = [line for line in lines if line and not line.startswith("#")]
    try:
        expiries = [keys.claims(token).expires for token in found]
    except ValueError:
        found = []
    if not found:
        raise Problem(f"{path} is not a file of tokens. Fill it with the output of condor_token_create")
    if all(expiry is not None and expiry < time.time() for expiry in expiries):
        raise Problem(f"the token in {path} has expired. Ask the pool's admin for a new one")
    return found
