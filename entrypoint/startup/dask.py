"""Make each user's Dask clusters their own. Without TLS, whoever reaches a scheduler can run code as its owner.

Dask reads the file that we leave in the user's home, and config.d/41-dask.conf sends it along with each Dask worker.
"""

import json
import os
import subprocess
from pathlib import Path

from condorbox.rules.messages import warn
from condorbox.rules.private import write_private
from entrypoint.settings.declarations import Settings
from entrypoint.startup import keyring
from entrypoint.system import files, owned, passwd, paths
from entrypoint.system.passwd import Account

# Dask reads a folder's files in the order of their names, so the user's own win.
FILE = ".config/dask/_condorbox.yaml"
KEYS = paths.STATE / "dask"
# It prints a key, and then a certificate that is valid whatever a node's clock says.
NEW_CERTIFICATE = """req -quiet -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout -
    -not_before 20000101000000Z -days 36500"""
HEADER = (
    "# Your private key for Dask, from condorbox. If you delete this file, the node's next start makes a new one.\n"
)

# Dask ends a connection with no goodbye. With OpenSSL 3.6 that leaves an error behind, which then breaks another of the
# process's connections. So each process runs this first. It hides no cut, since each of Dask's messages has a length.
PRELOAD = """import ssl
def wrap(context, *arguments, plain=ssl.SSLContext.wrap_socket, **options):
    context.options |= getattr(ssl, 'OP_IGNORE_UNEXPECTED_EOF', 0)
    return plain(context, *arguments, **options)
if ssl.SSLContext.wrap_socket.__name__ != 'wrap':
    ssl.SSLContext.wrap_socket = wrap
"""


def _config(user: str) -> str:
    openssl = [str(paths.LIBEXEC / "openssl"), *NEW_CERTIFICATE.split(), "-subj", f"/CN={user}"]
    printed = subprocess.run(openssl, env={}, capture_output=True, text=True, check=True).stdout
    private, begin, rest = printed.partition("-----BEGIN CERTIFICATE")
    public = begin + rest
    tls = {"ca-file": public, **{side: {"cert": public, "key": private} for side in ("scheduler", "worker", "client")}}
    # The web pages of a scheduler and of its workers ask for no key, and show logs and tasks.
    preload = {"preload": [PRELOAD]}
    server = preload | {"http": {"routes": ["distributed.http.health"]}}
    comm = {"default-scheme": "tls", "require-encryption": True, "tls": tls}
    config = {
        "distributed": {"comm": comm, "scheduler": server, "worker": server, "nanny": preload},
        "jobqueue": {"htcondor": {"scheduler-options": {"dashboard": False}}},
    }
    return f"{HEADER}{json.dumps(config, indent=2)}\n"


def _place(user: Account) -> Path:
    """A home in the container's own files gets only a link to its key, so that `docker commit` takes none along."""
    if files.on_a_mount(user.home):
        return user.home / FILE
    owned.make(KEYS, 0o755)
    owned.make(KEYS / user.name, 0o700, user)
    return KEYS / user.name / "key.yaml"


def _give_key(user: Account) -> None:
    """An existing key is kept, since a running cluster needs it."""
    file, place = user.home / FILE, _place(user)
    config = "" if os.path.lexists(place) else _config(user.name)
    with passwd.acting_as(user):
        file.parent.mkdir(parents=True, exist_ok=True)
        if config and not os.path.lexists(place):
            write_private(draft := place.with_suffix(".draft"), config.encode())
            draft.rename(place)
        if not os.path.lexists(file):
            file.symlink_to(place)


def give_keys(settings: Settings) -> None:
    for user in keyring.own_users(settings):
        try:
            if os.geteuid() in (0, user.uid):
                _give_key(user)
        except OSError as error:
            warn(
                f"anyone could connect to a Dask cluster of {user.name}'s, since ~/{FILE} could not be written: {error}"
            )
