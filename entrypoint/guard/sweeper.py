"""Clear away what a job has left, as soon as it ends, and at the latest before its account runs another."""

import ctypes
import os
import queue
import shutil
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from entrypoint.guard import hook, ipc, jobs, leftovers, usage
from entrypoint.guard.jobs import RunningJob
from entrypoint.guard.procfs import LIBC
from entrypoint.system import files, limits, paths

PERIOD = 10
LOG_ROOM = limits.MIB // 4
KEEP_SIZE = 1  # fallocate's


class Sweeper:
    def __init__(self, shared: Collection[Path], *, has_users: bool) -> None:
        """On a node that has users too, the files of a job that runs as its owner cannot be told from the owner's."""
        self.shared, self.has_users = shared, has_users
        self.slots, self.places = jobs.slot_uids(), leftovers.usual(shared)
        self.has_own_ipc = not any(ipc.objects())
        self.people: set[int] = set()  # the other uids that jobs have run under
        self.calls = queue.SimpleQueue[hook.Call | set[int]]()  # of a job that starts, or the uids of ended ones

    def _spared(self) -> set[Path]:
        return {*self.shared, *files.mounts()}

    def _kinds(self, uids: Collection[int]) -> tuple[set[int], set[int]]:
        return self.slots.intersection(uids), set() if self.has_users else set(uids) - self.slots

    def on_disk(self, job: RunningJob) -> list[os.stat_result]:
        """Its account's files outside its sandbox, on the same disk. An image's layer has a device of its own."""
        size = shutil.disk_usage(job.scratch).total
        places = [place for place in self.places if shutil.disk_usage(place.folder).total == size]
        return list(leftovers.listing(places, *self._kinds([job.uid]), self._spared()))

    def in_memory(self, job: RunningJob) -> int:
        places, kinds = [place for place in self.places if place.folder == leftovers.SHM], self._kinds([job.uid])
        segments = sum(each.held for each in ipc.objects() if each.uid in kinds[0])
        return segments + usage.size(leftovers.listing(places, *kinds, self.shared))

    def remove(self, uids: Collection[int], *, careful: bool) -> None:
        slots, people = self._kinds(uids)
        leftovers.remove(self.places, slots, people, self._spared(), careful=careful)
        ipc.remove(slots | people if self.has_own_ipc else slots)

    def _sweep(self, running: Sequence[RunningJob]) -> None:
        in_use = {job.uid for job in running}
        self.remove((self.slots | self.people) - in_use, careful=bool(running))
        if os.geteuid() == 0:
            leftovers.close(self.places, self._kinds(self.people & in_use)[1], self._spared())
        self.people &= in_use

    def run(self, execute: Path, running: Callable[[], Sequence[RunningJob]]) -> NoReturn:
        while True:
            _make_room_for_logs()
            try:
                call = self.calls.get(timeout=PERIOD)
            except queue.Empty:
                if limits.volume_is_full(execute):
                    after_a_crash(execute)
                continue
            if isinstance(call, set):
                self.people |= call - self.slots
                self._sweep(running())
                continue
            try:
                self._sweep([job for job in running() if job.starter != call.starter])
            finally:
                hook.release(call)


def _make_room_for_logs() -> None:
    """A daemon that cannot write to its log exits, and takes its jobs along. So each log has blocks past its end."""
    for log in paths.LOG.glob("*Log"):
        with suppress(OSError), open(os.open(log, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
            end = ctypes.c_int64(os.fstat(file.fileno()).st_size)
            LIBC.fallocate(file.fileno(), KEEP_SIZE, end, ctypes.c_int64(LOG_ROOM))


def after_a_crash(execute: Path) -> None:
    """The startd removes the sandboxes of starters that died, but it cannot start on a disk that those have filled."""
    alive = {execute / f"dir_{pid}" for pid in jobs.starters(execute)}
    for folder in set(execute.glob("dir_*")) - alive:
        shutil.rmtree(folder, ignore_errors=True)
