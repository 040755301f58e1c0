"""Where things are in a node. These are strings, since the host may be a Windows machine."""

import re
from collections.abc import Iterator
from pathlib import PurePath, PurePosixPath

RUNTIME = "/opt/htcondor"
BIN = f"{RUNTIME}/bin"
NODE = f"{BIN}/condorbox-node"
BUSYBOX = f"{RUNTIME}/libexec/busybox"
INJECTED = "/docker-init"

STATE = "/var/lib/htcondor"
HOMES = f"{STATE}/home"
# A submit node mounts its state volume here too, to reach the old homes that a mount on HOMES hides.
STATE_VOLUME = f"{STATE}-volume"
LIMITS_IN_FORCE = f"{STATE}/run/limits.json"  # a copy of LIMITS_FILE, once the daemons have it
# The list of users is in the queue's ad: see config.d/43-owners.conf.
USERS_QUERY = ("condor_status", "-schedd", "-format", "%s,", "SharedOwners", "-format", "%s,", "OwnersGroups")
USERS_HEARD = f"{STATE}/run/users-heard"  # on a worker: the list of users that it has last acted on
CERTIFICATE_IN_FORCE = f"{STATE}/run/web/certificate.pem"  # a copy, which the web makes as it starts
# With this file, which a start removes, a worker starts no job. With the next too, it stops when its last has ended.
CLOSED, RETIRED = f"{STATE}/run/config.d/closed.conf", f"{STATE}/run/retired"
# A volume on which the workers of one `condorbox up` tell each other what their jobs have.
MACHINE = f"{STATE}-machine"
WORKERS_HERE = "etc/condor/workers-here.conf"  # see config.d/51-one-machine.conf

# A node writes to these, or reads secrets and config from them, so no shared folder may overlap one.
RESERVED = (
    *(RUNTIME, STATE, STATE_VOLUME, MACHINE, INJECTED, "/run/secrets", "/root/secrets", "/root/config"),
    *("/etc", "/usr/local/bin", "/proc", "/sys", "/dev/pts"),
)


def reserved_around(folder: PurePath) -> str | None:
    """A reserved folder that is above or below this one."""
    return next((r for r in RESERVED if PurePosixPath(r).is_relative_to(folder) or folder.is_relative_to(r)), None)


def mounts(mountinfo: str) -> Iterator[tuple[str, str, str]]:
    """For each line of /proc/self/mountinfo: the device, the folder on it, and where that folder is mounted."""
    for line in filter(None, mountinfo.split("\n")):
        device, root, point = (re.sub(r"\\([0-7]{3})", lambda c: chr(int(c[1], 8)), f) for f in line.split(" ")[2:5])
        yield device, root, point
