"""Write a role's credentials to a folder, for a node that is not to have the password."""

import os
from pathlib import Path

from entrypoint.security import credentials, mounted
from entrypoint.settings import loading, parsing
from entrypoint.settings.declarations import DEFAULT_DOMAIN
from entrypoint.system.messages import say


def run(role: str, folder: str) -> None:
    role = parsing.named("ROLE", role, parsing.choice(*credentials.GRANTS))
    settings = loading.load("credentials", None, os.environ)
    domain = settings.domain or DEFAULT_DOMAIN
    if not (held := credentials.from_password(role, mounted.find(settings), domain, full=False)):
        raise credentials.no_secret()
    credentials.write(Path(folder), role, held)
    say(f"wrote the {role}'s credentials for {domain} to {folder}")
