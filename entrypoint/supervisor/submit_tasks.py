"""What runs beside a queue."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from entrypoint.settings.node import Node
from entrypoint.supervisor import (
    cluster_variables,
    dead_claims,
    lost_workers,
    pace,
    parallel_claims,
    stuck_schedd,
    unreachable_workers,
    user_list,
    way_in,
    worker_killers,
)
from entrypoint.supervisor.logs import Logs
from entrypoint.supervisor.master import Master
from entrypoint.supervisor.shadows import Shadows
from entrypoint.supervisor.tasks import Task
from entrypoint.workarounds import dropped_matches, late_timers, lone_nodes, lost_claims, lost_slots, unfinished_jobs


def tasks(this: Node, master: Master, logs: Logs) -> Iterator[Task]:
    yield Task("waking the schedd", partial(late_timers.wake, *late_timers.SCHEDD))
    shadows, failed_claims = Shadows(), logs.lines(unreachable_workers.SYMPTOM)
    logs.watch("ShadowLog", b"", shadows.hear)
    yield Task("watching for unreachable workers", unreachable_workers.Watch(failed_claims, master.reconfigure).run)
    yield Task("pacing the schedd", partial(pace.COUNTING.adjust, master.reconfigure))
    yield Task("reserving for parallel jobs", partial(parallel_claims.reserve, logs.alarm(parallel_claims.JOB_WAITS)))
    yield Task("releasing parallel claims", partial(parallel_claims.release, logs.alarm(parallel_claims.JOB_ENDED)))
    yield Task("watching for unfinished jobs", partial(unfinished_jobs.watch, logs.alarm(parallel_claims.JOB_ENDED)))
    logs.watch("ShadowLog", lone_nodes.STARTING, lambda _: logs.hurry())
    yield Task("counting nodes", partial(lone_nodes.watch, logs.lines(lone_nodes.SYMPTOM, "ShadowLog")))
    yield Task("watching for dead claims", partial(dead_claims.watch, shadows.ending, logs.lines(lost_claims.SYMPTOM)))
    yield Task("watching for dropped matches", partial(dropped_matches.watch, logs.lines(dropped_matches.SYMPTOM)))
    yield Task("watching for lost workers", partial(lost_workers.watch, shadows, this.pods_service))
    yield Task("counting lost workers", partial(worker_killers.watch, shadows.lost))
    yield Task("hiding jobs' variables", partial(cluster_variables.watch, logs.alarm(cluster_variables.SYMPTOM)))
    if file := this.variables.get("SUBMIT_USER_FILE", "").strip():
        yield Task("following the list of users", partial(user_list.follow, Path(file), master.reconfigure))
    if this.listen_port and this.head:
        entrance = way_in.WayIn(this.listen_port, this.head, this.port)
        logs.watch("SchedAuditLog", b"", entrance.hear)
        yield Task("serving the way in", entrance.serve)
        yield Task("ending revoked connections", entrance.enforce)
    if this.role == "submit":
        for symptom, is_stuck in (
            (lost_claims.SYMPTOM, lost_claims.Recurrence()),
            (lost_slots.SYMPTOM, lost_slots.is_stuck),
        ):
            yield Task("watching the schedd", partial(stuck_schedd.watch, logs.alarm(symptom), is_stuck, shadows))
