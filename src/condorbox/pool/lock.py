"""Let one command at a time on this machine change a pool."""

from contextlib import AbstractContextManager

from condorbox.engine import locks


def held(pool: str) -> AbstractContextManager[bool]:
    """Yields whether another command had it first."""
    return locks.held(pool, f"Another command is changing pool {pool}")
