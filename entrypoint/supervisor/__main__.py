"""Run condor_master, and this node's tasks beside it, until it ends or we are told to stop."""

import signal
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from entrypoint.guard import watch
from entrypoint.settings import node
from entrypoint.settings.parsing import Address
from entrypoint.supervisor import (
    ccb_relay,
    dead_claims,
    deleted_pods,
    full_volume,
    handback,
    head_watch,
    lost_workers,
    owners,
    pace,
    parallel_claims,
    stale_ads,
    stuck_schedd,
    tasks,
    unreachable_workers,
    worker_killers,
)
from entrypoint.supervisor.logs import Logs
from entrypoint.supervisor.master import SIGNALS, Master
from entrypoint.supervisor.shadows import Shadows
from entrypoint.supervisor.tasks import Task
from entrypoint.system import paths
from entrypoint.system.messages import say
from entrypoint.workarounds import (
    dropped_matches,
    late_timers,
    lost_claims,
    lost_slots,
    spinning_starters,
    stuck_starters,
)


def tasks_of(this: node.Node, master: Master, logs: Logs) -> Iterator[Task]:
    yield Task("copying the logs", logs.follow)
    yield Task("watching the volume", partial(full_volume.watch, master.reconfigure))
    if this.broker:
        broker = this.broker if this.head else Address("127.0.0.1")
        yield Task("relaying to the broker", partial(ccb_relay.serve, ccb_relay.listen(), broker))
    if this.head:
        yield Task("watching the head", partial(head_watch.watch, this.head, master.reconfigure))
    else:
        yield Task("forgetting silent nodes", stale_ads.sweep)
        yield Task("pacing the negotiator", partial(pace.NEGOTIATION.adjust, master.reconfigure))
        yield Task("waking the negotiator", partial(late_timers.wake, *late_timers.NEGOTIATOR))
    if this.pods_service:
        yield Task("watching for deleted pods", partial(deleted_pods.watch, this.pods_service))
    if this.admission:
        yield Task("learning the users", partial(owners.follow, this.admission, master.reconfigure))
    if this.serves("submit"):
        yield Task("waking the schedd", partial(late_timers.wake, *late_timers.SCHEDD))
        yield from _for_the_queue(this, master, logs)
    if this.serves("worker"):
        guard = watch.Guard(Path(this.execute), list(map(Path, this.shared_dirs)), has_users=this.role == "mini")
        yield Task("guarding the jobs", guard.run)
        yield Task("clearing up after jobs", guard.sweep)
        yield Task("watching our address", partial(stuck_starters.watch, lambda: guard.jobs, guard.sweeper.slots))
        futile = logs.lines(spinning_starters.SYMPTOM, "StarterLog")
        yield Task("watching the starters", partial(spinning_starters.watch, futile))


def _for_the_queue(this: node.Node, master: Master, logs: Logs) -> Iterator[Task]:
    shadows, failed_claims = Shadows(), logs.lines(unreachable_workers.SYMPTOM)
    logs.watch("ShadowLog", b"", shadows.hear)
    yield Task("watching for unreachable workers", unreachable_workers.Watch(failed_claims, master.reconfigure).run)
    yield Task("pacing the schedd", partial(pace.COUNTING.adjust, master.reconfigure))
    yield Task("reserving for parallel jobs", partial(parallel_claims.reserve, logs.alarm(parallel_claims.JOB_WAITS)))
    yield Task("releasing parallel claims", partial(parallel_claims.release, logs.alarm(parallel_claims.JOB_ENDED)))
    yield Task("watching for dead claims", partial(dead_claims.watch, shadows.ending, logs.lines(lost_claims.SYMPTOM)))
    yield Task("watching for dropped matches", partial(dropped_matches.watch, logs.lines(dropped_matches.SYMPTOM)))
    yield Task("watching for lost workers", partial(lost_workers.watch, shadows))
    yield Task("counting lost workers", partial(worker_killers.watch, shadows.lost))
    if this.role == "submit":
        for symptom, is_stuck in (
            (lost_claims.SYMPTOM, lost_claims.Recurrence()),
            (lost_slots.SYMPTOM, lost_slots.is_stuck),
        ):
            yield Task("watching the schedd", partial(stuck_schedd.watch, logs.alarm(symptom), is_stuck, shadows))


def main() -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)  # before any thread starts, so that only we get them
    this, master, logs = node.load(), Master(), Logs(paths.LOG)
    wanted = list(tasks_of(this, master, logs))
    master.start()
    tasks.start(wanted)
    if this.role == "worker":
        status, last_words = master.supervise(this.drain_seconds, partial(handback.hand_back, Path(this.execute)))
    else:
        status, last_words = master.supervise(0)
    logs.finish()
    say(last_words)
    return status


if __name__ == "__main__":
    sys.exit(main())
