"""Change a running daemon's config."""

import signal
from pathlib import Path

from entrypoint.system import files, processes


def apply(daemon: str, file: Path, text: str) -> None:
    """A reconfig costs the daemon time, so it is told only of a change."""
    if text != (file.read_text() if file.exists() else ""):
        files.replace_text(file, text)
        processes.send(signal.SIGHUP, f"condor_{daemon}")
