"""Run the user's start-up scripts, and those that the base's own entrypoint would have run."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from condorbox.rules.messages import Problem, say, warn
from entrypoint import profiles
from entrypoint.startup.config import typography
from entrypoint.system import files, paths, processes

# Jupyter's images activate conda here, which is how packages such as GDAL and TensorFlow find their files.
JUPYTERS = Path("/usr/local/bin/before-notebook.d")
# All on line 1, so that a higher line number is the hook's. No `||` follows the hook, since the shell would then ignore
# its `set -e`. `exit` is a function and not a trap, which the hook might replace with its own.
SCRIPT = (
    ". {runtime}/condor.sh; "
    "condorbox_save() {{ {runtime}/libexec/busybox env -0 >|{exported}; return $1; }}; "
    'exit() {{ set -- "${{1-$?}}"; condorbox_save 0; command exit "$1"; }}; '
    """trap 'case $-:${{BASH_SOURCE:-{source}}} in *e*:{source}) echo $LINENO >|{line} ;; esac' ERR; """
    ". {source}; condorbox_save $?"
)


def run(container: dict[str, str]) -> dict[str, str]:
    """Source each in turn, and return the environment with what they exported."""
    container = _run_the_bases(container)
    for hook in list(filter(os.path.exists, profiles.HOOKS)):
        say(f"running {hook}")
        container = _source(hook, container)
    return container


def _run_the_bases(container: dict[str, str]) -> dict[str, str]:
    """As with Jupyter's entrypoint, a failure stops nothing. Root takes no code from a folder that may be a user's."""
    if not (scripts := sorted(JUPYTERS.glob("*.sh"))):
        return container
    if os.geteuid() == 0:
        conda = Path(container.get("CONDA_DIR", "/opt/conda"))
        if any(map(conda.is_relative_to, files.mounts())):
            say(f"not running {JUPYTERS}, since {conda} is a mount. A hook of your own can source its scripts")
            return container
        container = container | {"HOME": "/root"}
    for script in scripts:
        say(f"running {script}")
        try:
            container = _source(script, container)
        except Problem as problem:
            warn(str(problem))
    return container


def plain(hook: Path) -> str:
    """Its text as a shell needs it: with LF, and no byte-order mark."""
    text = hook.read_bytes().decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
    if "\0" in text.partition("\n")[0]:
        raise Problem(f"{hook}, line 1 has a null byte, as UTF-16 does. Save the file as UTF-8")
    # Between LFs, a CR is no line end but the script's own.
    text = text if "\n" in text.rstrip() else text.replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), 1):
        if cause := typography.odd_character(re.sub(r"(^|[ \t])#.*", "", typography.unquoted(line))):
            warn(f"{hook}, line {number} {cause}")
    return text


def _source(hook: Path, container: dict[str, str]) -> dict[str, str]:
    text, shell = plain(hook), shutil.which("bash", path=container.get("PATH")) or f"{paths.LIBEXEC}/sh"
    with tempfile.TemporaryDirectory(dir=paths.RUN) as private:
        copy, exported, line = (Path(private, name) for name in (hook.name, "exported", "line"))
        copy.write_bytes(os.fsencode(text))
        # The original where it will do, since a hook may look for other files beside itself.
        chosen = hook if copy.read_bytes() == hook.read_bytes() else copy
        script = SCRIPT.format(runtime=paths.RUNTIME, source=chosen, exported=exported, line=line)
        strict = ["-e"] if re.match(r"#!.* -[a-z]*e", text) else []  # sourcing skips that line
        command = [shell, *strict, "-c", script, str(hook)]
        if status := subprocess.call(command, env=container, stdin=subprocess.DEVNULL):
            number = int(line.read_text()) if line.exists() else 0
            where = f" at line {number}" if number > 1 else ""
            raise Problem(f"{hook} failed{where} with status {status}. Fix it; its output is above")
        if exported.exists():
            return processes.parse_environment(exported.read_bytes())
    warn(f"{hook} did not come back, so what it exported is lost. End it with `exit`, not `exec`")
    return container
