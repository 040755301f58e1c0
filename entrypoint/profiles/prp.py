"""Kubernetes YAML made for prp-htcondor-pool. libexec/prp-start stands in for its start scripts."""

from pathlib import Path

from entrypoint.profiles.profile import Profile
from entrypoint.system import paths

PASSWORD = Path("/etc/wn-init/poolpasswd")
STORED_PASSWORD = paths.STATE / "pool_password"
CONFIG = paths.STATE / "config"
HOOK = paths.INJECTED / "htcondor/condor_init_config.sh"

PROFILE = Profile(defaults=lambda role, _: {"WORKER_SLOTS": True} if role == "worker" else {})  # a single slot
