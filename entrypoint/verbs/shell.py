"""Open a shell, or run a command, as a submit user."""

import os
from typing import NoReturn

from entrypoint.settings import node
from entrypoint.startup import accounts
from entrypoint.system import paths, processes
from entrypoint.system.messages import Problem


def run(*command: str) -> NoReturn:
    """Like `su - user1`, on any base and under any uid."""
    users = node.load().users
    if not users:
        raise Problem("this node has no users. Open the shell on the submit node")
    known = accounts.known()
    user = known[users[0]]
    if os.geteuid() == 0:
        os.initgroups(user.name, user.gid)
        os.setgid(user.gid)
        os.setuid(user.uid)
    else:
        user = next((known[name] for name in users if known[name].uid == os.geteuid()), user)
    os.chdir(user.home)
    variables = {"HOME": str(user.home), "USER": user.name, "LOGNAME": user.name, "SHELL": user.shell}
    variables["TERM"] = os.environ.get("TERM", "dumb")
    # The base's own sh where there is one: ours would prefer its built-in commands to the base's.
    sh = next(path for path in ("/bin/sh", str(paths.LIBEXEC / "sh")) if os.access(path, os.X_OK))
    script = f'. {paths.RUNTIME}/condor.sh; exec "$@"'
    processes.become([sh, "-c", script, "sh", *(command or [user.shell, "-l"])], variables)
