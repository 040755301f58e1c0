"""Users' tokens for clients, and the list of those that are revoked. config.d/42-client-port.conf enforces it."""

import fcntl
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from condorbox.rules.messages import Problem
from condorbox.rules.private import write_private
from entrypoint.condor import tools
from entrypoint.security import credentials, keys, mounted
from entrypoint.system import files, paths

# A line for each user: the name, and the time up to which their tokens are refused.
REVOKED = paths.STATE / "revoked"
CONFIG = paths.RUN / "revoked.conf"
# By then the schedd has forgotten the sessions that a revoked token opened.
SESSION_SECONDS = 16


def signing_key() -> tuple[str, bytes]:
    """This node's own key and its name: the current one, which comes first, if a rotation is under way."""
    names = (keys.claims(token).key_name for token in mounted.tokens(paths.TOKENS / "condorbox"))
    if not (name := next((n for n in names if n.startswith("SUBMIT-") and (paths.KEYS / n).exists()), None)):
        raise Problem("this node has no key to sign with. Give it the pool password, or submit credentials")
    return name, mounted.stored_key(paths.KEYS / name)


def sign(user: str, domain: str, issued: int, lifetime: int, fingerprint: str | None = None) -> str:
    """It opens the client port and the web. `condorbox login` trusts only the certificate with that fingerprint."""
    claims = {"iat": issued, "exp": int(time.time()) + lifetime, "client": user}
    claims |= {"certificate": fingerprint} if fingerprint else {}
    name, key = signing_key()
    return keys.sign(name, key, domain, f"{user}@users.{domain}", ["READ", "WRITE"], **claims)


def heads_token(domain: str) -> str:
    """For the head, which holds the password, to manage a queue's jobs for a minute."""
    key = credentials.role_key(mounted.stored_key(paths.KEYS / keys.POOL), "submit")
    return keys.sign(*key, domain, f"root@users.{domain}", ["READ", "WRITE"], exp=int(time.time()) + 60)


def run_with(token: str, tool: str, *arguments: str) -> tools.Reply:
    """Run a tool that shows nothing but this token."""
    with tempfile.TemporaryDirectory(dir=paths.RUN) as folder:
        write_private(Path(folder, "token"), token.encode())
        only = {"SEC_TOKEN_DIRECTORY": folder, "SEC_TOKEN_SYSTEM_DIRECTORY": folder}
        only["SEC_CLIENT_AUTHENTICATION_METHODS"] = "IDTOKENS"
        return tools.run(tool, *arguments, environment={f"_CONDOR_{name}": value for name, value in only.items()})


def revocations() -> dict[str, int]:
    lines = REVOKED.read_text().splitlines() if REVOKED.exists() else []
    try:
        return {name: int(at) for name, at in (line.split() for line in lines if line.strip())}
    except ValueError:
        raise Problem(f"{REVOKED} is damaged. Each line needs a user's name and a time in seconds since 1970") from None


def expression(revoked: Mapping[str, int]) -> str:
    """True for a token that is refused, and never undefined."""
    each = (f'sub == "{name}@$(UID_DOMAIN)" && (iat ?: 0) <= {at}' for name, at in revoked.items())
    return " || ".join(f"({clause}) =?= true" for clause in each) or "false"


def apply_revocations() -> None:
    files.replace_text(CONFIG, f"CONDORBOX_REVOKED = {expression(revocations())}\n")


def revoke(user: str, at: int) -> None:
    with CONFIG.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        files.replace_text(
            REVOKED, "".join(f"{name} {until}\n" for name, until in (revocations() | {user: at}).items())
        )
        apply_revocations()
