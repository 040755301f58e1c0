"""Where things are. config.d/10-layout.conf tells HTCondor the same."""

from pathlib import Path

RUNTIME = Path("/opt/htcondor")
BIN = RUNTIME / "bin"
NODE = BIN / "condorbox-node"
LIBEXEC = RUNTIME / "libexec"
ROOT_CONFIG = RUNTIME / "etc/condor_config"
INJECTED = Path("/docker-init")

STATE = Path("/var/lib/htcondor")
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
