"""Put a node's credentials where HTCondor looks for them, and keep the originals out of reach."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from condorbox.rules.messages import Problem, warn
from condorbox.rules.private import write_private
from entrypoint import profiles
from entrypoint.profiles import prp
from entrypoint.security import keys, mounted
from entrypoint.security.credentials import Credentials, token_file
from entrypoint.settings.declarations import DEFAULT_PASSWORD_FILE, Settings
from entrypoint.startup import accounts, shares
from entrypoint.system import passwd, paths
from entrypoint.system.files import files_in, on_a_mount
from entrypoint.system.passwd import Account


def install(held: Credentials) -> None:
    """Copy, never link: HTCondor wants an owner and a mode that mounted files seldom have."""
    for name, key in held.keys.items():
        write_private(paths.KEYS / name, keys.scramble(key))
    write_private(paths.TOKENS / "condorbox", token_file(held.tokens))


def guard(settings: Settings, held: Credentials, others: Sequence[Account]) -> list[Path]:
    """Once all accounts exist: give users their own token, and keep them and the others from every other secret.

    Return the secrets that only their own modes protect.
    """
    if os.geteuid():
        return []
    _hand_to_users(held, own_users(settings))
    return _shield(settings, [*(accounts.people() if settings.serves("submit") else ()), *others])


def own_users(settings: Settings) -> list[Account]:
    """The users in whose homes a submit node keeps keys. A shared folder may be mounted on a home of the base's."""
    named, everyone = {user.name for user in settings.users}, accounts.people() if settings.serves("submit") else []
    return [user for user in everyone if user.name in named or not shares.holds(settings, user.home)]


def _hand_to_users(held: Credentials, users: Sequence[Account]) -> None:
    """Give each user a token that can only look, so that condor_status needs no set-up."""
    for user in users if held.reader_tokens else ():
        folder = user.home / ".condor/tokens.d"
        try:
            with passwd.acting_as(user):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Named to sort last, since HTCondor uses the first token that fits.
                write_private(folder / "zz-condorbox-reader", token_file(held.reader_tokens))
        except OSError as error:
            warn(f"condor_status will not work for {user.name}: cannot write {folder}: {error.strerror}")


def _shield(settings: Settings, others: Sequence[Account]) -> list[Path]:
    """Make sure that none of these accounts can read a mounted secret, used or not."""
    left_open = []
    for secret in {path.resolve() for path in secret_files(settings) if path.is_file()}:
        if folder := _closable(secret):
            os.chown(folder, 0, 0)
            folder.chmod(0o700)
        elif reader := next((account for account in others if passwd.can_read(account, secret)), None):
            raise Problem(
                f"{reader.name} could read {secret}, and the way to it cannot be closed. Make it root's with "
                "mode 0600 (in Kubernetes: defaultMode: 0400), or mount it as a file under /run/secrets"
            )
        else:
            left_open.append(secret)
    return left_open


def secret_files(settings: Settings) -> Iterator[Path]:
    secrets = mounted.find(settings)
    yield from (DEFAULT_PASSWORD_FILE, prp.PASSWORD, prp.STORED_PASSWORD)
    yield from filter(None, (secrets.password, secrets.old_password))
    yield from filter(None, (settings.web_key_file or settings.web_certificate_file, settings.web_proxy_secret_file))
    yield from (*secrets.stored_keys.values(), *secrets.tokens)
    yield from files_in(secrets.credentials) if secrets.credentials else ()


def _closable(secret: Path) -> Path | None:
    """A folder above the secret that holds nothing else of use, and is the container's own to change.

    Changing a mounted folder would change it on the host.
    """
    for folder in secret.parents[:-1]:
        if not on_a_mount(folder) and os.access(folder, os.W_OK):
            only_secrets = folder in profiles.SECRET_FOLDERS or len(os.listdir(folder)) == 1
            common = len(folder.parts) == 2 and folder.name in ("tmp", "etc", "home", "mnt", "run", "var", "opt")
            return folder if only_secrets and not common and not paths.STATE.is_relative_to(folder) else None
    return None
