"""The mini image, which stands in for htcondor/mini in a project's tests. See config.d/85-minicondor.conf."""

from pathlib import Path

from condorbox.rules.parsing import User
from entrypoint.profiles.profile import Profile

PROFILE = Profile(
    defaults=lambda _role, _given: {"SUBMIT_USER": (User("submituser"),)},
    macros=lambda _given: {"IS_MINICONDOR": True, "IS_CLOSED": False},
    runs_jobs_as_owners=True,
    # A project's Dockerfile puts files in /home/submituser, and gives its accounts other folders to work in.
    keeps_homes_on_the_volume=False,
    keeps_users_apart=False,
    read_only_folders=tuple(Path("/", name) for name in ("bin", "etc", "lib", "lib64", "opt", "sbin", "usr")),
)
