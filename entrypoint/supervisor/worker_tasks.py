"""What runs beside a worker's jobs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from entrypoint.guard import watch
from entrypoint.settings.node import Node
from entrypoint.supervisor import allocation
from entrypoint.supervisor.logs import Logs
from entrypoint.supervisor.tasks import Task
from entrypoint.workarounds import spinning_starters, stuck_starters


def tasks(this: Node, logs: Logs) -> Iterator[Task]:
    guard = watch.Guard(Path(this.execute), list(map(Path, this.shared_dirs)), has_users=this.role == "mini")
    yield Task("guarding the jobs", guard.run)
    yield Task("clearing up after jobs", guard.sweep)
    yield Task("watching our address", partial(stuck_starters.watch, lambda: guard.jobs, guard.sweeper.slots))
    futile = logs.lines(spinning_starters.SYMPTOM, "StarterLog")
    yield Task("watching the starters", partial(spinning_starters.watch, futile))
    if this.allocation_end:
        yield Task("watching the time", partial(allocation.leave_in_time, this.allocation_end, this.drain_seconds))
