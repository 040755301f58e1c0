"""Find a file server that does not answer, without waiting for it as every other program would."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

SECONDS = 5


def _ask(folder: str) -> None:
    with suppress(OSError):  # a refusal is an answer too
        os.statvfs(folder)  # which no client caches


def silence(folders: Iterable[str]) -> str | None:
    """A finding for doctor, if there is one."""
    asking = {folder: threading.Thread(target=_ask, args=[folder], daemon=True) for folder in folders}
    deadline = time.monotonic() + SECONDS
    for thread in asking.values():
        thread.start()
    for thread in asking.values():
        thread.join(max(0, deadline - time.monotonic()))
    if not (silent := [folder for folder, thread in asking.items() if thread.is_alive()]):
        return None
    return (
        f"the file server of {' and '.join(silent)} does not answer. Check it, and the network. Jobs and commands "
        "that need it wait, and carry on when it is back"
    )
