"""Whether a runtime's HTCondor has the knobs that we set, and the parts of the bindings that we call.

HTCondor ignores a knob that it does not know. So a build checks these, or a version that has renamed one could
switch a protection off unnoticed.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# HTCondor puts these names together as it runs, so none is in its programs.
COMPOSED = re.compile(
    r"(ALLOW|DENY)_(READ|WRITE|ADMINISTRATOR|CONFIG|DAEMON|NEGOTIATOR|ADVERTISE_\w+)"
    r"|SEC_\w+_(SESSION_(DURATION|LEASE)|AUTHENTICATION(_TIMEOUT)?|METHODS|ENCRYPTION|INTEGRITY|NEGOTIATION)"
    r"|\w+_(ARGS|ATTRS|NAMES|ENVIRONMENT|ADDRESS_FILE|LOCK|LOG|DEBUG|USE_SHARED_PORT|TIMEOUT_MULTIPLIER)"
    r"|\w+_CRON_\w+|SCHEDD_HOST|SSH_TO_JOB_\w+_CMD"
)
# HTCondor plans to drop several `queue` lines in one file during its 26 series. A pool works without them.
MAY_GO = {"SUBMIT_PREVENT_MULTI_QUEUE"}


def _knobs(runtime: Path) -> set[str]:
    """Those of config.d, and those that the entrypoint writes. A name with a small letter is one of our own."""
    config = "\n".join(path.read_text() for path in (*runtime.glob("config.d/*"), *runtime.glob("etc/*.conf")))
    names = re.findall(r"^\s*(?:\w+\.)?([A-Z0-9_]+)\s*@?=", config, re.MULTILINE)
    for module in runtime.glob("entrypoint/**/*.py"):
        names += re.findall(r'"([A-Z]+_[A-Z0-9_]+) = ', module.read_text())
    return {name for name in names if not name.startswith("CONDORBOX_") and not COMPOSED.fullmatch(name)}


def missing_knobs(runtime: Path) -> list[str]:
    missing = _knobs(runtime) - MAY_GO
    for program in (*runtime.glob("lib/libcondor_utils*"), *runtime.glob("libexec/condor_*")):
        if missing:
            texts = program.read_bytes().upper()
            missing = {name for name in missing if f"{name}\0".encode() not in texts}
    return sorted(missing)


def missing_calls(runtime: Path) -> Iterator[str]:
    """By the words in the bindings' source, since a runtime for another architecture cannot be run."""
    ours = (runtime / "entrypoint/condor/pool.py").read_text()
    for package in ("htcondor2", "classad2"):
        source = "\n".join(path.read_text() for path in runtime.glob(f"lib/python3/dist-packages/{package}/*.py"))
        for call in sorted(set(re.findall(rf"\b{package}\.([\w.]+(?:\(\)\.\w+)?)", ours))):
            if not all(re.search(rf"\b{word}\b", source) for word in re.findall(r"\w+", call)):
                yield f"{package}.{call}"


if __name__ == "__main__":
    if lost := ", ".join([*missing_knobs(Path(sys.argv[1])), *missing_calls(Path(sys.argv[1]))]):
        sys.exit(f"condorbox: this HTCondor does not know {lost}, which condorbox relies on. Use the tested version")
