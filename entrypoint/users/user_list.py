"""Follow SUBMIT_USER_FILE, so that a change of users needs no restart, which would end parallel jobs and shells."""

import math
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from entrypoint.system import paths

PERIOD = 2
RETRY_SECONDS = 60  # the cause may be mended elsewhere, as on the server of the homes


def follow(file: Path, reconfigure: Callable[[], bool]) -> NoReturn:
    """A separate process applies the list, since that needs the node's secrets. It says why if it refuses."""
    applied, told = "", True  # the file may have changed since the start read it
    retry_at = math.inf
    while True:
        time.sleep(PERIOD)
        if (listing := file.read_text(errors="replace")) != applied or time.monotonic() > retry_at:
            has_failed = subprocess.call([paths.NODE, "users"], stdin=subprocess.DEVNULL)
            retry_at = time.monotonic() + RETRY_SECONDS if has_failed else math.inf
            applied, told = listing, False
        told = told or reconfigure()
