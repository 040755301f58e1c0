"""Where the history is, and the supervisor's task that has it indexed as it grows. history.py does the work."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from entrypoint.system import paths

INDEX = paths.STATE / "history-index.sqlite"  # not in the spool, which HTCondor clears of files that it does not know
CURRENT = paths.SPOOL / "history"
PERIOD, STEP = 5, 256 * 1024


def every_file() -> Iterator[Path]:
    """The rotated files are listed after the current one has been read, so a rotation meanwhile hides nothing."""
    if CURRENT.exists():
        yield CURRENT
    yield from sorted(paths.SPOOL.glob("history.[0-9]*"))


def watch(kept_seconds: int) -> NoReturn:
    indexed = 0
    while True:
        time.sleep(PERIOD)
        with suppress(FileNotFoundError):
            if abs((size := sum(path.stat().st_size for path in every_file())) - indexed) > STEP:
                subprocess.run(
                    [paths.LIBEXEC / "run-module", "entrypoint.jobs.listing.history", str(kept_seconds)], check=True
                )
                indexed = size
