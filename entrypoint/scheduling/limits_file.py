"""Put LIMITS_FILE in force, and follow it with no restart. config.d/63-limits.conf has the policy."""

import hashlib
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from condorbox.rules.limits import Limits
from condorbox.rules.messages import say
from entrypoint.condor import tools
from entrypoint.settings import user_limits
from entrypoint.system import files, paths

PERIOD = 1
CONFIG = paths.RUN / "limits.conf"
WEIGHTED = paths.STATE / "weighted-users"  # whose priority factor we have set. The negotiator stores the factors
USUAL_FACTOR = 1000


def configure(limits: Limits) -> None:
    macros = {
        "CONDORBOX_LIMITS_ID": hashlib.sha256(limits.dump().encode()).hexdigest()[:8],
        "CONDORBOX_MAX_SECONDS": limits.max_time or 0,
        "CONDORBOX_CAPPED": ",".join(name for name, limit in limits.users.items() if limit.caps),
    }
    for name, limit in limits.users.items():
        macros |= {f"{kind}_of.{re.sub('[.-]', '_', name)}_LIMIT": most for kind, most in limit.caps.items()}
    files.replace_text(CONFIG, "".join(f"{name} = {value}\n" for name, value in macros.items()))


def _set_weights(limits: Limits) -> bool:
    """Return whether the negotiator took them all. A factor that an admin has set with condor_userprio stays."""
    weights = {name: limit.weight for name, limit in limits.users.items() if limit.weight != 1}
    earlier = dict.fromkeys(WEIGHTED.read_text().split() if WEIGHTED.exists() else (), 1.0)
    if not (changes := earlier | weights):
        return True
    files.replace_text(WEIGHTED, "\n".join(changes))
    domain = tools.run("condor_config_val", "UID_DOMAIN").output
    for name, weight in changes.items():
        if not tools.run("condor_userprio", "-setfactor", f"{name}@{domain}", f"{USUAL_FACTOR / weight:f}").ok:
            return False
    files.replace_text(WEIGHTED, "\n".join(weights))
    return True


def follow(file: Path, reconfigure: Callable[[], bool], *, is_head: bool) -> NoReturn:
    """The start has configured the daemons. A file that cannot be read leaves the limits as they are."""
    configured, in_force = CONFIG.read_text(), None
    while True:
        if (limits := user_limits.read(file)) != in_force:
            configure(limits)
            if CONFIG.read_text() != configured and reconfigure():
                configured = CONFIG.read_text()
                say(f"the limits are now: {limits.dump()}")
            if CONFIG.read_text() == configured and (not is_head or _set_weights(limits)):
                files.replace_text(user_limits.IN_FORCE, limits.dump())
                in_force = limits
        time.sleep(PERIOD)
