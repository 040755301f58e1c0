"""Where things are. config.d/10-layout.conf tells HTCondor the same."""

from pathlib import Path

from condorbox.rules import layout

RUNTIME, BIN, NODE, INJECTED = map(Path, (layout.RUNTIME, layout.BIN, layout.NODE, layout.INJECTED))
LIBEXEC = RUNTIME / "libexec"
ROOT_CONFIG = RUNTIME / "etc/condor_config"

# The only folders of a node that every account can write to.
TEMPORARY = tuple(map(Path, ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")))

STATE, STATE_VOLUME, HOMES = map(Path, (layout.STATE, layout.STATE_VOLUME, layout.HOMES))
LOG = STATE / "log"
SPOOL = STATE / "spool"
QUEUE_LOG = SPOOL / "job_queue.log"
USAGE_LOG = SPOOL / "Accountantnew.log"  # the head's
HALF_RESTORED = STATE / ".half-restored"  # see backup/unpacking.py
EXECUTE = STATE / "execute"

# Emptied at each start.
RUN = STATE / "run"
KEYS = RUN / "keys"
TOKENS = RUN / "tokens"
DAEMONS = RUN / "daemons"
SLOT_HOMES = RUN / "homes"  # links to sandboxes: see libexec/start-starter
VALUES = RUN / "values.conf"
USERS_VARIABLES = RUN / "environment.json"  # what each shell on a submit node starts with
