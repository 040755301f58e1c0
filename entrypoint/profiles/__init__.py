"""What differs for each kind of set-up, a module for each. The start asks the `Profile`, and not which one it is.

Whatever its profile, a node reads the secrets, config and hooks that are mounted in any profile's places.
"""

import os
from pathlib import Path

from entrypoint.profiles import mini, official, prp
from entrypoint.profiles.profile import Profile, Values

HOOKS = (prp.HOOK, official.HOOK)
STORED_PASSWORDS = (official.STORED_PASSWORD, prp.STORED_PASSWORD)
# These hold only secrets, so they can be closed to jobs without taking anything else away.
SECRET_FOLDERS = (Path("/run/secrets"), prp.PASSWORD.parent, *official.SECRET_FOLDERS)


def choose(command: str, environment: Values, given: Values) -> Profile:
    """The start scripts of the official images and of PRP name their profile in CONDORBOX_LAYOUT."""
    if command == "minicondor":
        return mini.PROFILE
    if named := environment.get("CONDORBOX_LAYOUT"):
        return {"official": official.PROFILE, "prp": prp.PROFILE}.get(named, Profile())
    is_official = "USE_POOL_PASSWORD" in given or any(map(os.path.exists, official.SECRET_FOLDERS))
    return official.PROFILE if is_official else Profile()
