"""Hand out a role's credentials, for a node that is not to have the password."""

import os
from pathlib import Path

from entrypoint.security import credentials, keys, mounted
from entrypoint.settings import loading, node, parsing
from entrypoint.settings.declarations import DEFAULT_DOMAIN
from entrypoint.system import paths
from entrypoint.system.messages import Problem, say


def run(role: str, folder: str) -> None:
    role = parsing.named("ROLE", role, parsing.choice(*credentials.GRANTS))
    settings = loading.load("credentials", None, os.environ)
    domain = settings.domain or DEFAULT_DOMAIN
    if not (held := credentials.from_password(role, mounted.find(settings), domain, full=False)):
        raise credentials.no_secret()
    credentials.write(Path(folder), role, held)
    say(f"wrote the {role}'s credentials for {domain} to {folder}")


def invitation() -> None:
    """A worker's token without its key, which would let the holder claim the pool's other workers."""
    if (this := node.load()).role != "head" or not (paths.KEYS / keys.POOL).exists():
        raise Problem("only a head that holds the pool password can invite. Run this there")
    print(*credentials.derive("worker", mounted.stored_key(paths.KEYS / keys.POOL), this.domain).tokens)
