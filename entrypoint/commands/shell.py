"""Open a shell, or run a command, as a submit user."""

import os
from collections.abc import Sequence
from typing import NoReturn

from condorbox.rules.messages import Problem
from entrypoint.settings import node
from entrypoint.system import paths, processes
from entrypoint.users import becoming


def _options(words: Sequence[str]) -> tuple[dict[str, str], Sequence[str]]:
    """The options that come before the command, and the command."""
    options = {}
    while words and words[0].partition("=")[0] in ("--user", "--chdir"):
        option, *rest = (*words[0].split("=", 1), *words[1:])
        if not rest:
            raise Problem(f"{option} needs a value")
        options[option], words = rest[0], rest[1:]
    return options, words


def run(*arguments: str) -> NoReturn:
    """Like `su - user1`, on any base and under any uid."""
    options, command = _options(arguments)
    user = becoming.user(node.load(), options.get("--user"))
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
