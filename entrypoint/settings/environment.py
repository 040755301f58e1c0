"""Three environments from the container's one: the daemons', the jobs' and the users'."""

import fnmatch
import re
from collections.abc import Mapping, Sequence

from condorbox.rules.messages import say
from entrypoint.settings import declarations
from entrypoint.system import paths

Environment = Mapping[str, str]

# These describe the process that started the container, not the image.
_PERSONAL = ("HOME", "USER", "LOGNAME", "MAIL", "PWD", "OLDPWD", "SHLVL", "TERM", "_")
_OURS = (*declarations.ALL, "CONDORBOX_*", "CONDOR_CONFIG", "POOL_PASSWORD*")
_FOR_DAEMONS = (
    "TZ", "X509_CERT_DIR", "*_PROXY", "*_proxy", "CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL", "RES_OPTIONS",
)  # fmt: skip
_KNOBS = ("_CONDOR_*", "_condor_*")


def _only(environment: Environment, patterns: Sequence[str]) -> dict[str, str]:
    pattern = re.compile("|".join(map(fnmatch.translate, patterns)))
    return {name: value for name, value in environment.items() if pattern.match(name)}


def _without(environment: Environment, patterns: Sequence[str]) -> dict[str, str]:
    dropped = _only(environment, patterns)
    return {name: value for name, value in environment.items() if name not in dropped}


def without_proxy_passwords(environment: Environment, public: Sequence[str] | None) -> dict[str, str]:
    """Docker and Podman give each container their own proxies unasked. A job could also read them from a daemon."""
    secret = [name for name, value in environment.items() if name.lower().endswith("_proxy") and "@" in value]
    if withheld := sorted(set(secret).difference(public or ())):
        say(f"keeping {', '.join(withheld)} from jobs and users, for the password. To pass it on, set PUBLIC_VARIABLES")
    return {name: value for name, value in environment.items() if name not in withheld}


def for_daemons(environment: Environment) -> dict[str, str]:
    """Next to nothing, since any variable of the base's may name a library or a plug-in."""
    fixed = {"CONDOR_CONFIG": str(paths.ROOT_CONFIG), "PATH": f"{paths.BIN}:/usr/bin:/bin"}
    # A daemon does nothing else while it looks up the head, and Docker's DNS may not answer while that is away.
    patience = {"RES_OPTIONS": "timeout:1 attempts:3"}
    return patience | _only(environment, _FOR_DAEMONS + _KNOBS) | fixed


def for_users(environment: Environment, private: Sequence[str] | None) -> dict[str, str]:
    shared = _without(environment, (*_PERSONAL, *_OURS, *(private or ())))
    path = shared.get("PATH", "/usr/local/bin:/usr/bin:/bin")
    shared["PATH"] = path if str(paths.BIN) in path.split(":") else f"{path}:{paths.BIN}"
    return {name: value for name, value in shared.items() if re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name)}


def for_jobs(environment: Environment, private: Sequence[str] | None) -> dict[str, str]:
    """HTCondor has no way to pass on a value of several lines."""
    shared = _without(for_users(environment, private), _KNOBS)
    return {name: value for name, value in shared.items() if not re.search("[\r\n]", value)}
