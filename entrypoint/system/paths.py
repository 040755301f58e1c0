"""Where things are. config.d/10-layout.conf tells HTCondor the same."""

from pathlib import Path

RUNTIME = Path("/opt/htcondor")
BIN = RUNTIME / "bin"
NODE = BIN / "condorbox-node"
LIBEXEC = RUNTIME / "libexec"
ROOT_CONFIG = RUNTIME / "etc/condor_config"
INJECTED = Path("/docker-init")

# The only folders of a node that every account can write to.
TEMPORARY = tuple(map(Path, ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")))

STATE = Path("/var/lib/htcondor")
# The same volume again, through which a submit node reaches the homes that a mount on HOMES hides.
STATE_VOLUME = Path("/var/lib/htcondor-volume")
HOMES = STATE / "home"
LOG = STATE / "log"
SPOOL = STATE / "spool"
EXECUTE = STATE / "execute"

# Emptied at each start.
RUN = STATE / "run"
KEYS = RUN / "keys"
TOKENS = RUN / "tokens"
DAEMONS = RUN / "daemons"
SLOT_HOMES = RUN / "homes"  # links to sandboxes: see libexec/start-starter
VALUES = RUN / "values.conf"
