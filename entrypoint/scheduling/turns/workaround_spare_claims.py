"""The dedicated scheduler may claim one slot too many, and keep it from batch jobs until its own job ends.

It sets no timer for a claim that has been unused for less than a second when it looks.

Fault of: HTCondor 25.14.1
Shown by: tests/users/test_user_changes.py::test_a_list_of_users_is_followed_with_no_restart
"""

from collections.abc import Iterable

from entrypoint.condor.pool import Ad
from entrypoint.parallel.claims import release_unused


class SpareClaims:
    def __init__(self) -> None:
        self.idle: set[tuple[str, int]] = set()
        self.tried = self.idle

    def release(self, slots: Iterable[Ad]) -> None:
        """Once for each claim that has been idle since the last call. No parallel job may be waiting for it."""
        claimed = (slot for slot in slots if (slot["State"], slot["Activity"]) == ("Claimed", "Idle"))
        idle = {(slot["Name"], slot["EnteredCurrentActivity"]) for slot in claimed}
        if (lasting := idle & self.idle) - self.tried:
            release_unused()
        self.idle, self.tried = idle, lasting
