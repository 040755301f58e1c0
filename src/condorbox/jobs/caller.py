"""Take down what the caller's shell would give a command, as far as that makes sense on a worker."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from condorbox.jobs.model import Caller, Environment
from condorbox.rules.messages import Problem, say
from condorbox.rules.variables import ENVIRONMENTS, SEARCH_PATHS

LIMITS = ("RLIMIT_STACK", "RLIMIT_NOFILE", "RLIMIT_CORE", "RLIMIT_FSIZE")
# These describe the caller's session or machine, or are the worker's to set.
LEFT_BEHIND = re.compile(
    r"HOME|USER|USERNAME|LOGNAME|MAIL|SHELL|SHLVL|PWD|OLDPWD|_|HOSTNAME|TMPDIR|TMP|TEMP|COLUMNS|LINES|TERM|COLORTERM"
    r"|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|TMUX(_PANE)?|STY|(SSH|SUDO|XDG|DBUS|DOCKER)_\w+|CONTAINER_HOST|KRB5CCNAME"
    r"|(CUDA|NVIDIA|ROCR)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|CONDOR_CONFIG|(?i:_CONDOR_)\w*|CONDORBOX_\w+"
    r"|POOL_PASSWORD\w*"
)
# These name the machine's own software, so they go only if they lead to a folder that the job has.
SOFTWARE = re.compile(
    r"LD_PRELOAD|LD_AUDIT|(PYTHON|JAVA_|CUDA_|R_)HOME|CUDA_PATH|BASH_ENV|LOCPATH|GCONV_PATH|TZDIR|OPENSSL_CONF"
    r"|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|PIP_CERT|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO"
)
Inside = Callable[[str], str | None]  # from a full path of the caller's to the submit node's, if that has it


def _search_path(name: str, value: str, inside: Inside, usual: str) -> str:
    """The caller's own folders keep their order. `$NAME` stands for the image's, where the first other folder was."""
    own = [None if e in usual.split(":") else inside(e) if e.startswith("/") else e for e in value.split(":")]
    return ":".join(dict.fromkeys(entry or f"${name}" for entry in (*own, None)))


def _carried(variables: Mapping[str, str], inside: Inside, usual: Mapping[str, str]) -> dict[str, str]:
    carried = {}
    for name, value in variables.items():
        if LEFT_BEHIND.fullmatch(name):
            continue
        if name in SEARCH_PATHS:
            carried[name] = _search_path(name, value, inside, usual.get(name, ""))
        elif (there := value.startswith("/") and inside(value)) or not SOFTWARE.fullmatch(name):
            carried[name] = there or value
    return carried


def _environments(variables: Mapping[str, str], inside: Inside, program: str) -> Iterator[Environment]:
    """Two are incidental: conda's base, which its installer activates, and the one that this command is from."""
    for name in ENVIRONMENTS:
        if folder := variables.get(name):
            is_base = name == "CONDA_PREFIX" and variables.get("CONDA_DEFAULT_ENV") == "base"
            is_ours = os.path.realpath(folder) == os.path.realpath(sys.prefix)
            has_it = "/" not in program and os.path.isfile(f"{folder}/bin/{program}")
            yield Environment(name, inside(folder) or folder, bool(inside(folder)), is_base or is_ours, has_it)


def current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise Problem("the current folder has been deleted. Change to another") from None


def pools_folder(typed: str, shared: Iterable[str]) -> str:
    """For --folder. A shell has put this machine's home in the place of a ~, which stood for the home in the pool."""
    path, home = Path(typed), os.path.expanduser("~")
    if path.is_relative_to(home) and home != "/" and not any(map(PurePosixPath(typed).is_relative_to, shared)):
        path = "~" / path.relative_to(home)
    return path.as_posix()


def capture(
    folder: str, program: str, variables: Mapping[str, str], inside: Inside, usual: Mapping[str, str]
) -> Caller:
    """`usual` are the image's own variables, which a worker has anyway."""
    import resource  # here, since Windows has none

    os.umask(umask := os.umask(0o077))
    limits = {name: resource.getrlimit(getattr(resource, name))[0] for name in LIMITS}
    own = {name: value for name, value in variables.items() if value != usual.get(name)}
    return Caller(folder, umask, limits, _carried(own, inside, usual), list(_environments(own, inside, program)))


def for_another(caller: Caller) -> Caller:
    """The variables may hold secrets, which that user could read."""
    if sys.stderr.isatty():
        say("this job is another user's, so it gets only the variables named with --env")
    return caller._replace(variables={})
