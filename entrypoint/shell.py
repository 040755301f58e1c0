"""Hand the process over to another program: as it is, or as a submit user."""

import os
import signal
from collections.abc import Mapping, Sequence
from typing import NoReturn

from entrypoint import accounts, environment, node, paths
from entrypoint.messages import Problem


def execute(command: Sequence[str], variables: Mapping[str, str]) -> NoReturn:
    """Raises OSError if it cannot."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    os.execvpe(command[0], list(command), variables)


def as_user(command: Sequence[str]) -> NoReturn:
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
    execute([sh, "-c", f'. {paths.RUNTIME}/condor.sh; exec "$@"', "sh", *(command or [user.shell, "-l"])], variables)


def unchanged(command: Sequence[str]) -> NoReturn:
    execute(command, environment.original())
