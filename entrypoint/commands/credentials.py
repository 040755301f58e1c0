"""Hand out a role's credentials, for a node that is not to have the password."""

import os
import socket
from pathlib import Path

from condorbox.rules import parsing
from condorbox.rules.messages import Problem, say
from entrypoint.security import credentials, keys, mounted
from entrypoint.settings import loading, node
from entrypoint.settings.declarations import DEFAULT_DOMAIN
from entrypoint.system import paths


def run(role: str, folder: str) -> None:
    role = parsing.named("ROLE", role, parsing.choice(*credentials.GRANTS))
    settings = loading.load("credentials", None, os.environ)
    domain = settings.domain or DEFAULT_DOMAIN
    if not (held := credentials.from_password(role, mounted.find(settings), domain, full=False)):
        raise credentials.no_secret()
    credentials.write(Path(folder), role, held)
    say(f"wrote the {role}'s credentials for {domain} to {folder}")


def pod_token(uid: str, folder: str) -> None:
    settings = loading.load("credentials", None, os.environ)
    if not (secrets := mounted.find(settings)).password:
        raise credentials.no_secret()
    if not (user := settings.owner_only):
        raise Problem("OWNER_ONLY is not set. Name the user whose image this pod runs")
    pod = f"{socket.gethostname()}.{uid}"
    password, domain = mounted.password(secrets.password), settings.domain or DEFAULT_DOMAIN
    credentials.write(Path(folder), "worker", credentials.for_a_users_image(password, domain, pod, user))


def invitation() -> None:
    """A worker's token without its key, which would let the holder claim the pool's other workers."""
    if (this := node.load()).role != "head" or not (paths.KEYS / keys.POOL).exists():
        raise Problem("only a head that holds the pool password can invite. Run this there")
    print(*credentials.derive("worker", mounted.stored_key(paths.KEYS / keys.POOL), this.domain).tokens)
