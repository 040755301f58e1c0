"""Translate set-ups made for HTCondor's official images, or for prp-htcondor-pool, into our settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from entrypoint.settings.parsing import User
from entrypoint.system import paths
from entrypoint.system.files import files_in, present

PRP_PASSWORD = Path("/etc/wn-init/poolpasswd")
PRP_STORED_PASSWORD = paths.STATE / "pool_password"
PRP_CONFIG = paths.STATE / "config"
PRP_HOOK = paths.INJECTED / "htcondor/condor_init_config.sh"

OFFICIAL_SECRETS = Path("/root/secrets")
OFFICIAL_KEYS = Path("/etc/condor/passwords-orig.d")
OFFICIAL_TOKENS = Path("/etc/condor/tokens-orig.d")
OFFICIAL_CONFIG = Path("/root/config")

HOOKS = (PRP_HOOK, OFFICIAL_CONFIG / "pre-exec.sh")

# These hold nothing but secrets, so they can be closed to jobs without taking anything else away.
SECRET_FOLDERS = (Path("/run/secrets"), PRP_PASSWORD.parent, OFFICIAL_SECRETS, OFFICIAL_KEYS, OFFICIAL_TOKENS)


def stored_keys() -> dict[str, Path]:
    """Keys in HTCondor's stored form, by key name."""
    pool = next(filter(present, (OFFICIAL_SECRETS / "pool_password", PRP_STORED_PASSWORD)), None)
    return ({"POOL": pool} if pool else {}) | {path.name: path for path in files_in(OFFICIAL_KEYS)}


def token_files() -> tuple[Path, ...]:
    return (*filter(present, [OFFICIAL_SECRETS / "token"]), *files_in(OFFICIAL_TOKENS))


def layout(environment: Mapping[str, str], given: Mapping[str, Any]) -> str:
    """Whose conventions this container follows: prp, official or condorbox. The command `minicondor` has its own."""
    if declared := environment.get("CONDORBOX_LAYOUT"):
        return declared
    folders = (OFFICIAL_SECRETS, OFFICIAL_KEYS, OFFICIAL_TOKENS)
    return "official" if "USE_POOL_PASSWORD" in given or any(map(present, folders)) else "condorbox"


def translate(role: str, layout: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Add the defaults that the layout's users rely on. What is given wins."""
    defaults: dict[str, Any] = {}
    head = {"CONDOR_HOST": given["CONDOR_SERVICE_HOST"]} if "CONDOR_SERVICE_HOST" in given else {}
    if "SLOT_USER" in given or (layout == "prp" and role == "worker"):
        defaults["WORKER_SLOTS"] = True  # single
    if layout == "minicondor":
        defaults["SUBMIT_USER"] = (User("submituser"),)
    if layout == "official":
        defaults["SUBMIT_USER"] = (User("submituser"), User("user1"))
        defaults["POOL_AUTH"] = "both" if given.get("USE_POOL_PASSWORD", True) else "idtokens"
        if role == "worker" and (broker := head.get("CONDOR_HOST", given.get("CONDOR_HOST"))):
            defaults["CCB_ADDRESS"] = broker
    return {**defaults, **given, **head}
