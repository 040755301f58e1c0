"""Run condor_master, and this node's tasks beside it, until it ends or we are told to stop."""

import queue
import signal
import sys
from collections.abc import Iterator
from functools import partial

from entrypoint.settings import node
from entrypoint.settings.parsing import Address
from entrypoint.supervisor import (
    ccb_relay,
    full_volume,
    head_watch,
    negotiation_pace,
    owners,
    parallel_claims,
    replaced_workers,
    stale_ads,
    stuck_schedd,
    tasks,
)
from entrypoint.supervisor.logs import Logs
from entrypoint.supervisor.master import SIGNALS, Master
from entrypoint.supervisor.tasks import Task
from entrypoint.system import paths
from entrypoint.system.messages import say
from entrypoint.workarounds import late_timers, lost_claims, lost_slots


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
        yield Task("pacing the negotiator", negotiation_pace.Pace(master.reconfigure).adjust)
        yield Task("waking the negotiator", partial(late_timers.wake, *late_timers.NEGOTIATOR))
    if this.admission:
        yield Task("learning the users", partial(owners.follow, this.admission, master.reconfigure))
    if this.serves("submit"):
        yield Task("waking the schedd", partial(late_timers.wake, *late_timers.SCHEDD))
        ended, failures = logs.alarm(parallel_claims.JOB_ENDED), queue.SimpleQueue[bytes]()
        yield Task("releasing parallel claims", partial(parallel_claims.release, ended))
        logs.watch("ShadowLog", replaced_workers.SYMPTOM, failures.put)
        yield Task("watching for replaced workers", partial(replaced_workers.watch, failures))
    if this.role == "submit":
        for fault in (lost_claims, lost_slots):
            seen = logs.alarm(fault.SYMPTOM)
            yield Task("watching the schedd", partial(stuck_schedd.watch, seen, fault.is_stuck, this.submit_name))


def main() -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)  # before any thread starts, so that only we get them
    this, master, logs = node.load(), Master(), Logs(paths.LOG)
    wanted = list(tasks_of(this, master, logs))
    master.start()
    tasks.start(wanted)
    status, last_words = master.supervise(this.drain_seconds if this.role == "worker" else 0)
    logs.finish()
    say(last_words)
    return status


if __name__ == "__main__":
    sys.exit(main())
