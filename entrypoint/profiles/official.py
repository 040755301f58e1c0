"""Set-ups made for HTCondor's official images: htcondor/cm, htcondor/submit and htcondor/execute."""

from pathlib import Path

from condorbox.rules.parsing import User
from entrypoint.profiles.profile import Profile, Values

SECRETS = Path("/root/secrets")
STORED_PASSWORD, TOKEN = SECRETS / "pool_password", SECRETS / "token"
KEYS, TOKENS = Path("/etc/condor/passwords-orig.d"), Path("/etc/condor/tokens-orig.d")
SECRET_FOLDERS = (SECRETS, KEYS, TOKENS)
CONFIG = Path("/root/config")
HOOK = CONFIG / "pre-exec.sh"


def _defaults(role: str, given: Values) -> Values:
    broker = {"CCB_ADDRESS": given["CONDOR_HOST"]} if role == "worker" and "CONDOR_HOST" in given else {}
    auth = "both" if given.get("USE_POOL_PASSWORD", True) else "idtokens"
    return {"SUBMIT_USER": (User("submituser"), User("user1")), "POOL_AUTH": auth, **broker}


PROFILE = Profile(
    defaults=_defaults,
    macros=lambda given: {} if "POOL_AUTH" in given else {"ANONYMOUS_SLOT_LIST": True},
    needs_head=False,
)
