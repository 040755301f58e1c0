"""What people and their jobs expect to find: the tools, the image's variables, CAs and a hint for root.

An injected runtime has had no build to put these in place. Whatever cannot be written is left out.
"""

import json
import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from condorbox.rules.private import write_private
from entrypoint.settings import environment
from entrypoint.settings.declarations import Settings
from entrypoint.startup.accounts import Accounts
from entrypoint.system import paths, processes

CA_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
DASK_DEFAULTS = paths.RUNTIME / "etc/dask"
HINT = paths.RUN / "root-hint"
# Some shell keeps each of these read-only, or a number, and ends when it is given another value.
SHELLS_OWN = re.compile(r"E?[UG]ID|USERNAME|GROUPS|PPID|SHELLOPTS|BASH\w+|OPTIND|S?RANDOM|SECONDS|LINENO|HISTCMD")


def provide(settings: Settings, accounts: Accounts, container: Mapping[str, str]) -> None:
    bundles = (container.get("SSL_CERT_FILE", ""), *CA_BUNDLES, f"{paths.RUNTIME}/ca.pem")
    (paths.RUN / "ca.pem").symlink_to(next(filter(os.path.isfile, bundles)))
    if str(paths.BIN) not in processes.original_environment().get("PATH", "").split(":"):
        for tool in paths.BIN.iterdir():
            _link(Path("/usr/local/bin", tool.name), tool)
    _link(Path("/etc/profile.d/condorbox.sh"), paths.RUNTIME / "condor.sh")
    _link(Path("/etc/condor/condor_config"), paths.ROOT_CONFIG)  # for PyPI's bindings, with no variable set

    if settings.serves("submit"):
        shared = environment.for_users(container, settings.private_variables)
        if not _link(Path("/etc/dask/condorbox.yaml"), DASK_DEFAULTS / "condorbox.yaml"):
            shared.setdefault("DASK_ROOT_CONFIG", str(DASK_DEFAULTS))
        (paths.RUN / "environment.sh").write_text(exports(shared), errors="surrogateescape")
        paths.USERS_VARIABLES.write_text(json.dumps(shared))
        if os.geteuid() == 0:
            _hint_to_root(accounts.users[0].name)


def exports(variables: Mapping[str, str]) -> str:
    """A script that sets these in any shell, as far as that shell allows."""
    lines = []
    for name, value in variables.items():
        export = f"export {name}={shlex.quote(value)}"
        if name != "IFS":  # shells do not take it from their environment, since it would break every script
            lines.append(
                f"if ({export}) 2>/dev/null; then {export} 2>/dev/null; fi" if SHELLS_OWN.fullmatch(name) else export
            )
    return "".join(f"{line}\n" for line in lines)


def _link(link: Path, target: Path) -> bool:
    """Add a link where the base has nothing of that name. Say whether something is there now."""
    with suppress(OSError):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    return os.path.lexists(link)


def _hint_to_root(user: str) -> None:
    write_private(HINT, f"condorbox: root may not submit jobs. Switch to {user} first: su - {user}\n".encode())
    line = f"case $- in *i*) cat {HINT} 2>/dev/null ;; esac\n"
    with suppress(OSError), Path("/root/.bashrc").open("a+", errors="surrogateescape") as bashrc:
        bashrc.seek(0)
        if line not in bashrc.read():
            bashrc.write(f"\n{line}")
