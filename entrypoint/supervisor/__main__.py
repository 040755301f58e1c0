"""Run condor_master, and this node's tasks beside it, until it ends or we are told to stop."""

import signal
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from entrypoint.settings import node
from entrypoint.settings.parsing import Address
from entrypoint.supervisor import (
    ccb_relay,
    deleted_pods,
    full_volume,
    head_watch,
    own_address,
    owners,
    pace,
    stale_ads,
    tasks,
)
from entrypoint.supervisor.logs import Logs
from entrypoint.supervisor.master import SIGNALS, Master
from entrypoint.supervisor.tasks import Task
from entrypoint.system import paths
from entrypoint.system.messages import say
from entrypoint.workarounds import late_timers


def tasks_of(this: node.Node, master: Master, logs: Logs) -> Iterator[Task]:
    yield Task("copying the logs", logs.follow)
    yield Task("watching the volume", partial(full_volume.watch, master.reconfigure))
    if this.broker:
        relay = ccb_relay.Relay(this.broker if this.head else Address("127.0.0.1", this.port), this.port)
        yield Task("relaying to the broker", relay.serve)
        yield Task("relaying what a neighbour hands over", relay.take_over)
    if this.broker and this.head:
        registrations = logs.lines(own_address.REGISTERED, "SharedPortLog")
        yield Task("watching the broker", partial(own_address.follow_the_broker, registrations, master.restart))
    if this.head:
        yield Task("watching the head", partial(head_watch.watch, this.head, master))
    else:
        yield Task("forgetting silent nodes", stale_ads.sweep)
        yield Task("pacing the negotiator", partial(pace.NEGOTIATION.adjust, master.reconfigure))
        yield Task("waking the negotiator", partial(late_timers.wake, *late_timers.NEGOTIATOR))
    if this.pods_service and not this.head:
        yield Task("watching for deleted pods", partial(deleted_pods.watch, this.pods_service))
    if this.admission:
        yield Task("learning the users", partial(owners.follow, this.admission, master.reconfigure))
    # A node loads only what its role needs, which saves it time and memory.
    if this.serves("submit"):
        from entrypoint.supervisor import submit_tasks

        yield from submit_tasks.tasks(this, master, logs)
    if this.serves("worker"):
        from entrypoint.supervisor import worker_tasks

        yield from worker_tasks.tasks(this, logs)


def main() -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)  # before any thread starts, so that only we get them
    this, master, logs = node.load(), Master(), Logs(paths.LOG)
    wanted = list(tasks_of(this, master, logs))
    if this.head:
        own_address.choose(this.head)
    master.start()
    tasks.start(wanted)
    if this.role == "worker":
        from entrypoint.supervisor import handback

        hand_back = partial(handback.hand_back, Path(this.execute), is_borrowed=this.is_invited)
        status, last_words = master.supervise(this.drain_seconds, hand_back)
    else:
        status, last_words = master.supervise(0)
    logs.finish()
    say(last_words)
    return status


if __name__ == "__main__":
    sys.exit(main())
