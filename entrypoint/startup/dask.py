"""Make each user's Dask clusters their own. Without TLS, whoever reaches a scheduler can run code as its owner.

Dask reads the file that we leave in the user's home, and config.d/41-dask.conf sends it along with each Dask worker.
"""

import json
import os

from entrypoint.security import certificate
from entrypoint.settings.declarations import Settings
from entrypoint.startup import keyring
from entrypoint.system import files, passwd
from entrypoint.system.messages import warn

# Dask reads a folder's files in the order of their names, so the user's own win.
FILE = ".config/dask/_condorbox.yaml"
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
    public, private = certificate.self_signed(user)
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


def give_keys(settings: Settings) -> None:
    """A key that is there stays, since a running cluster needs it."""
    for user in keyring.own_users(settings):
        file = user.home / FILE
        if os.geteuid() in (0, user.uid) and not os.path.lexists(file):
            content = _config(user.name).encode()
            try:
                with passwd.acting_as(user):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    files.write_private(draft := file.with_suffix(".draft"), content)
                    draft.rename(file)
            except OSError as error:
                warn(f"anyone could connect to a Dask cluster of {user.name}'s: cannot write {file}: {error.strerror}")
