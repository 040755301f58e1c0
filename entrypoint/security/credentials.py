"""Work out what a node holds: the keys it checks others with, and the tokens it proves itself with.

Each role has a key derived from the password. A node holds its own role's key and no other, so it cannot
forge its way into another role. docs/reference/permissions.md has the table.
"""

import hmac
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from condorbox.rules import parsing
from condorbox.rules.messages import Problem, warn
from condorbox.rules.private import write_private
from entrypoint.security import keys, mounted
from entrypoint.security.mounted import Secrets
from entrypoint.settings.declarations import DEFAULT_DOMAIN, DEFAULT_PASSWORD_FILE, Settings
from entrypoint.system.files import files_in

# For each role: whose key signs the token, the identity in it, and what it may be used for.
GRANTS: Mapping[str, Sequence[tuple[str, str, Sequence[str]]]] = {
    "head": [("submit", "head", ["NEGOTIATOR", "READ"])],
    "submit": [
        ("worker", "submit", ["DAEMON", "READ"]),
        ("submit", "reader", ["READ"]),
        ("head", "submit", ["ADVERTISE_SCHEDD", "ADVERTISE_MASTER", "READ"]),
    ],
    "worker": [("head", "worker", ["ADVERTISE_STARTD", "ADVERTISE_MASTER", "READ"])],
}
# HTCondor's authentication methods for each POOL_AUTH.
METHODS = {"password": "PASSWORD", "idtokens": "IDTOKENS", "both": "IDTOKENS, PASSWORD"}
DAEMON_TOKENS, READER_TOKENS, KEY_SUFFIX = "daemon.tokens", "reader.tokens", ".key"


@dataclass(frozen=True, repr=False)
class Credentials:
    domain: str
    keys: Mapping[str, bytes] = field(default_factory=dict)
    tokens: Sequence[str] = ()
    reader_tokens: Sequence[str] = ()  # for the submit node's users

    def __or__(self, other: "Credentials") -> "Credentials":
        """Both together. Where they name the same key, ours stays."""
        tokens, readers = (*self.tokens, *other.tokens), (*self.reader_tokens, *other.reader_tokens)
        return Credentials(self.domain, {**other.keys, **self.keys}, tokens, readers)


def role_key(password: bytes, role: str) -> tuple[str, bytes]:
    """A key and its name. The name differs from password to password, so that two can be in use at once."""
    name, key = (hmac.digest(password, f"condorbox {role} {use}".encode(), "sha256") for use in ("name", "key"))
    return f"{role.upper()}-{name.hex()[:8]}", key.hex().encode()


def derive(role: str, password: bytes, domain: str, *, full: bool = False) -> Credentials:
    """A role's credentials. With `full`, they also give all that the password itself does."""

    def token(signer: str, subject: str, scopes: Sequence[str]) -> str:
        return keys.sign(*role_key(password, signer), domain, subject, scopes)

    tokens = [
        token(signer, "condor@password", ()) if full and signer == "head" else token(signer, f"{who}@{domain}", scopes)
        for signer, who, scopes in GRANTS[role]
    ]
    readers = [token(signer, f"reader@{domain}", ["READ"]) for signer in ("head", "submit")]
    held = dict([role_key(password, role)]) | ({keys.POOL: password} if full or role == "head" else {})
    return Credentials(domain, held, tokens, readers if role == "submit" else ())


def for_a_users_image(password: bytes, domain: str, pod: str, user: str) -> Credentials:
    """A worker's token, in a name that config.d/47-images.conf keeps to that pod and that user. And no key."""
    ((signer, _, scopes),) = GRANTS["worker"]
    return Credentials(
        domain, tokens=[keys.sign(*role_key(password, signer), domain, f"{pod}.{user}@images.{domain}", scopes)]
    )


def from_password(role: str, secrets: Secrets, domain: str, *, full: bool) -> Credentials | None:
    if secrets.password:
        password = mounted.password(secrets.password)
    elif keys.POOL in secrets.stored_keys:
        password = mounted.stored_key(secrets.stored_keys[keys.POOL])
    else:
        return None
    current = derive(role, password, domain, full=full)
    if not secrets.old_password:
        return current
    return current | derive(role, mounted.password(secrets.old_password), domain, full=full)


def no_secret() -> Problem:
    return Problem(
        f"there is no pool password at {DEFAULT_PASSWORD_FILE}. Mount one there, or name it in "
        f"POOL_PASSWORD_FILE. {mounted.MAKE_ONE}"
    )


def load(settings: Settings) -> Credentials:
    """Read and check this node's secrets. Changes nothing."""
    role, secrets, domain = settings.role, mounted.find(settings), settings.domain or DEFAULT_DOMAIN
    if role == "mini":
        password = os.urandom(32).hex().encode()
        both = derive("head", password, domain) | derive("submit", password, domain)
        # A token in a home that is part of the container would get into an image with `docker commit`.
        return both if settings.profile.keeps_homes_on_the_volume else replace(both, reader_tokens=())
    if secrets.old_password and settings.auth == "password":
        raise Problem(f"POOL_AUTH=password cannot accept {secrets.old_password} too. Use POOL_AUTH=both")

    if settings.invitation:
        invited = mounted.tokens(secrets.tokens[0])
        return Credentials(_issuer(invited, settings.invitation, settings.domain), tokens=invited)
    if secrets.credentials:
        if settings.auth == "password":
            raise Problem(f"POOL_AUTH=password cannot use the role credentials in {secrets.credentials}. Unset it")
        own: Credentials | None = read(secrets.credentials, role, settings.domain)
    else:
        own = from_password(role, secrets, domain, full=True)
        if own and os.geteuid() and role != "head":
            sharers = "jobs" if role == "worker" else "users"
            warn(
                f"this node is not root, so its {sharers} can read the pool password. "
                f"Give it the output of `condorbox-node credentials {role} DIR` instead"
            )

    other_keys = {name: mounted.stored_key(p) for name, p in secrets.stored_keys.items() if name != keys.POOL}
    tokens = [token for path in secrets.tokens for token in mounted.tokens(path)]
    if own:
        return own | Credentials(domain, other_keys, tokens)
    if settings.auth == "password" or not (other_keys or (tokens and role != "head")):
        raise no_secret()
    return Credentials(domain, other_keys, tokens)


def _issuer(tokens: Sequence[str], folder: Path, domain: str | None) -> str:
    issuer: str = parsing.named(f"the domain in {folder}", keys.claims(tokens[0]).issuer, parsing.domain)
    if domain and domain != issuer:
        raise Problem(f"POOL_DOMAIN is {domain}, but the credentials in {folder} are for {issuer}. Unset it")
    return issuer


def read(folder: Path, role: str, domain: str | None) -> Credentials:
    """What `write` wrote."""
    fix = f"Make them with: condorbox-node credentials {role} DIR"
    files = [path for path in files_in(folder) if path.suffix == KEY_SUFFIX]
    roles = {path.stem.partition("-")[0].lower() for path in files} & set(GRANTS)
    is_token_alone = role == "worker" and not roles and os.access(folder / DAEMON_TOKENS, os.R_OK)
    if roles != {role} and not is_token_alone:
        found = f"{' and '.join(sorted(roles))} credentials" if roles else "no credentials that this uid can read"
        raise Problem(f"{folder} holds {found}, but this is a {role} node. {fix}")
    tokens = mounted.tokens(folder / DAEMON_TOKENS)
    issuer = _issuer(tokens, folder, domain)
    readers = mounted.tokens(folder / READER_TOKENS) if role == "submit" else []
    return Credentials(issuer, {path.stem: mounted.stored_key(path) for path in files}, tokens, readers)


def token_file(tokens: Sequence[str]) -> bytes:
    return "".join(f"{token}\n" for token in tokens).encode()


def write(folder: Path, role: str, held: Credentials) -> None:
    """Write flat files, in place of any earlier credentials of this role."""
    files = {name + KEY_SUFFIX: keys.scramble(key) for name, key in held.keys.items()}
    files[DAEMON_TOKENS] = token_file(held.tokens)
    if held.reader_tokens:
        files[READER_TOKENS] = token_file(held.reader_tokens)
    folder.mkdir(parents=True, exist_ok=True)
    earlier = {other: list(folder.glob(f"{other.upper()}-*{KEY_SUFFIX}")) for other in GRANTS}
    if mixed := [other for other in GRANTS if other != role and earlier[other]]:
        raise Problem(f"{folder} already holds {mixed[0]} credentials. Give each role a folder of its own")
    for path in earlier[role]:
        path.unlink()
    for name, content in files.items():
        write_private(folder / name, content)
