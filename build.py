#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = ["click>=8.1", "docker>=7.1", "jinja2>=3.1", "rich>=13.7"]
# ///
"""`condorbox build`, straight from a clone. If its libraries are missing, it installs them in .venv."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
VENV = HERE / ".venv"


def rerun_in_venv() -> None:
    python = str(VENV / "bin/python")
    command = VENV / "bin/condorbox"
    # As in the Makefile: a newer checkout may need more libraries.
    if not command.exists() or command.stat().st_mtime < (HERE / "pyproject.toml").stat().st_mtime:
        print(f"Installing condorbox in {VENV} ...", file=sys.stderr)
        for step in ([sys.executable, "-m", "venv", VENV], [python, "-m", "pip", "install", "-qe", HERE]):
            if subprocess.call(list(map(str, step))):
                sys.exit(f"condorbox: cannot set up {VENV}; the cause is above")
        command.touch()
    os.execve(python, [python, __file__, *sys.argv[1:]], os.environ | {"CONDORBOX_IN_VENV": "1"})


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("condorbox: this needs Python 3.11 or newer")
    if sys.platform == "win32":
        sys.exit("condorbox: on Windows, run this command in WSL2. For a pool on another machine: condorbox login URL")
    sys.path.insert(0, str(HERE / "src"))
    try:
        import condorbox.cli.images
    except ImportError:
        if "CONDORBOX_IN_VENV" in os.environ:
            sys.exit(f"condorbox: {VENV} is damaged. Delete it and try again")
        rerun_in_venv()
    condorbox.cli.main(["build", *sys.argv[1:]], prog_name="condorbox")


if __name__ == "__main__":
    main()
