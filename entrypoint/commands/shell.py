"""Open a shell, or run a command, as a submit user."""

import os
from collections.abc import Sequence
from typing import NoReturn

from condorbox.rules.messages import Problem
from entrypoint.settings import node
from entrypoint.system import passwd, paths, processes


def _options(words: Sequence[str]) -> tuple[dict[str, str], Sequence[str]]:
    """The options that come before the command, and the command."""
    options = {}
    while words and words[0].partition("=")[0] in ("--user", "--chdir"):
        option, *rest = (*words[0].split("=", 1), *words[1:])
        if not rest:
            raise Problem(f"{option} needs a value")
        options[option], words = rest[0], rest[1:]
    return options, words


def become(this: node.Node, chosen: str | None) -> passwd.Account:
    """Root becomes that user, or else the first. Anyone else stays who they are."""
    if not (users := this.users):
        raise Problem("this node has no users. Open the shell on the submit node")
    known = passwd.known()
    if (name := chosen or users[0]) not in users:
        late = ". One who has just been added may take 2 minutes to appear" if this.variables else ""
        raise Problem(f"there is no user {name!r}. The users are: {', '.join(users)}{late}")
    user = known[name]
    if os.geteuid() == 0:
        os.initgroups(user.name, user.gid)
        os.setgid(user.gid)
        os.setuid(user.uid)
    else:
        user = next((known[name] for name in users if known[name].uid == os.geteuid()), user)
        if chosen and user.name != name:
            raise Problem(f"only root can become {name}. Run this as root")
    return user


def run(*arguments: str) -> NoReturn:
    """Like `su - user1`, on any base and under any uid."""
    options, command = _options(arguments)
    user = become(node.load(), options.get("--user"))
    try:
        os.chdir(folder := options.get("--chdir", user.home))
    except OSError as error:
        raise Problem(f"{user.name} cannot enter {folder}: {error.strerror}. Check its owner and mode") from None
    os.umask(0o022)  # some engines give an exec none
    variables = {"HOME": str(user.home), "USER": user.name, "LOGNAME": user.name, "SHELL": user.shell}
    variables["TERM"] = os.environ.get("TERM", "dumb")
    # The base's own sh where there is one: ours would prefer its built-in commands to the base's.
    sh = next(path for path in ("/bin/sh", str(paths.LIBEXEC / "sh")) if os.access(path, os.X_OK))
    script = f'. {paths.RUNTIME}/condor.sh; exec "$@"'
    processes.become([sh, "-c", script, "sh", *(command or [user.shell, "-l"])], variables)
