"""HTCondor sends a job only to workers of the submit node's architecture, unless the job's requirements name Arch."""

import re

from entrypoint.condor import pool
from entrypoint.condor.pool import Ad

SPELLINGS = {"amd64": "X86_64", "arm64": "aarch64"}
EITHER = "TARGET.Arch =!= undefined"
HOW = (
    "X86_64 means amd64, and aarch64 means arm64. If its programs can run on either, give condorbox run or submit "
    f"--arch any, or write in its submit file: requirements = {EITHER}"
)


def clause(name: str) -> str:
    """For a value of --arch."""
    return f'TARGET.Arch == "{SPELLINGS[name]}"' if name in SPELLINGS else EITHER


def of(ad: Ad) -> str | None:
    """A worker's, or a submit node's, whose ad has it only in the name of its build."""
    text = pool.text(ad, "Arch") or pool.text(ad, "CondorPlatform")
    return next((name for name, spelling in SPELLINGS.items() if re.search(spelling, text, re.IGNORECASE)), None)
