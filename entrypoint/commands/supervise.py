"""What a start turns into: condor_master, and beside it the tasks of this node's role, until it is told to stop."""

import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NoReturn

from condorbox.rules.messages import say
from condorbox.rules.parsing import Address
from entrypoint.condor.phrases import Phrase
from entrypoint.network import broker_relay, head_link, own_address, workaround_ipv4_metrics
from entrypoint.recovery import deleted_pods, silent_nodes
from entrypoint.scheduling import limits_file, pace
from entrypoint.scheduling import workaround_late_timers as timers
from entrypoint.settings import node
from entrypoint.stopping import drain
from entrypoint.supervisor import tasks
from entrypoint.supervisor.logs import Logs
from entrypoint.supervisor.master import ASKED_TO_EXIT, SIGNALS, Master
from entrypoint.supervisor.tasks import Task
from entrypoint.system import paths
from entrypoint.users import job_variables, owners, user_list


def _on_any_node(this: node.Node, master: Master, logs: Logs) -> Iterator[Task]:
    yield "copying the logs", logs.follow
    if this.limits_file:
        follow = partial(limits_file.follow, Path(this.limits_file), master.reconfigure, is_head=this.role == "head")
        yield "following the limits", follow
    if this.broker:
        relay = broker_relay.Relay(this.broker if this.head else Address("127.0.0.1", this.port), this.port)
        yield "relaying to the broker", relay.serve
        yield "relaying what a neighbour hands over", relay.take_over
    if this.broker and this.head:
        yield "watching the broker", partial(own_address.follow, logs.lines(Phrase.REGISTERED), master.restart)
    if this.head:
        yield "watching the head", partial(head_link.watch, this.head, master, has_queue=this.role == "submit")


def _on_head(this: node.Node, master: Master, logs: Logs) -> Iterator[Task]:
    yield "forgetting silent nodes", silent_nodes.sweep
    yield "pacing the negotiator", partial(pace.NEGOTIATION.adjust, master.reconfigure)
    yield "waking the negotiator", partial(timers.wake, *timers.NEGOTIATOR)
    if this.metrics_port and socket.has_dualstack_ipv6():
        yield "serving the metrics on IPv6", partial(workaround_ipv4_metrics.serve, this.metrics_port)
    if this.pods_service:
        yield "watching for deleted pods", partial(deleted_pods.watch, this.pods_service)


def _serve_the_web() -> NoReturn:
    """In processes of its own. They end without a fault when there is a new certificate."""
    while True:
        subprocess.run([paths.LIBEXEC / "run-module", "entrypoint.web.keeper"], stdin=subprocess.DEVNULL, check=True)


# The next two import what only their role needs, which saves the other nodes time and memory.
def _on_submit(this: node.Node, master: Master, logs: Logs) -> Iterator[Task]:
    from entrypoint.jobs.listing import history_files
    from entrypoint.network import client_port
    from entrypoint.parallel import claims, workaround_lone_nodes
    from entrypoint.recovery import cycle
    from entrypoint.scheduling import new_jobs, turns

    yield "waking the schedd", partial(timers.wake, *timers.SCHEDD)
    yield "announcing new jobs", partial(new_jobs.announce, this.head or Address("127.0.0.1", this.port))
    yield "pacing the schedd", partial(pace.COUNTING.adjust, master.reconfigure)
    yield "recovering jobs", cycle.Cycle(this, logs, master.reconfigure).run
    yield "keeping turns", partial(turns.watch, logs.alarm(Phrase.PARALLEL_JOB_WAITS))
    yield "releasing parallel claims", partial(claims.release, logs.alarm(Phrase.PARALLEL_JOB_ENDED))
    logs.listen(Phrase.SHADOW_STARTED, lambda _: logs.hurry(), having="PARALLEL")
    yield "counting nodes", partial(workaround_lone_nodes.watch, logs.lines(Phrase.NODE_COUNT))
    submitted = logs.alarm(Phrase.TRANSFORM_LOADED, Phrase.TRANSFORMS_APPLIED, having=job_variables.TRANSFORM)
    yield "hiding jobs' variables", partial(job_variables.watch, submitted)
    yield "indexing the history", partial(history_files.watch, this.history_seconds)
    if file := this.variables.get("SUBMIT_USER_FILE", "").strip():
        yield "following the list of users", partial(user_list.follow, Path(file), master.reconfigure)
    if this.web:
        yield "serving the web", _serve_the_web
    if this.listen_port and this.head:
        port = client_port.ClientPort(this.listen_port, this.head, this.port)
        logs.listen(Phrase.CONNECTION, port.hear)
        yield "serving the client port", port.serve
        yield "ending revoked connections", port.enforce


def _on_worker(this: node.Node, master: Master, logs: Logs) -> Iterator[Task]:
    from entrypoint.guard import watch, workaround_stuck_starters
    from entrypoint.parallel import workaround_spinning_starters

    guard = watch.Guard(Path(this.execute), list(map(Path, this.shared_dirs)), has_users=this.serves("submit"))
    yield "guarding the jobs", guard.run
    yield "clearing up after jobs", guard.sweep
    if guard.machine:
        yield "sharing the machine", guard.machine.follow
        yield "waiting to retire", drain.stop_when_retired
    yield "waking the startd", partial(timers.wake_after, logs.alarm(Phrase.NEW_STATE), *timers.STARTD)
    stuck = partial(workaround_stuck_starters.watch, lambda: guard.jobs, guard.sweeper.slots)
    yield "watching our address", stuck
    yield "watching the starters", partial(workaround_spinning_starters.watch, logs.lines(Phrase.KILL_FAILED))
    if this.admission:
        yield "learning the users", partial(owners.follow, this.admission, master.reconfigure)


def main() -> int:
    # Until the master starts, SIGTERM may end us even in a name look-up. tini reports that as a success.
    signal.pthread_sigmask(signal.SIG_SETMASK, SIGNALS - {signal.SIGTERM})
    this, master, logs = node.load(), Master(), Logs(paths.LOG)
    wanted = list(_on_any_node(this, master, logs))
    for role, its_tasks in (("head", _on_head), ("submit", _on_submit), ("worker", _on_worker)):
        wanted += its_tasks(this, master, logs) if this.serves(role) else ()
    if this.head:
        own_address.choose(this.head)
    if this.allocation_end:
        drain.stop_before(this.allocation_end, this.drain_seconds)
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)  # before any thread starts, so that only this one gets them
    master.start()
    tasks.start(wanted)
    if request := master.supervise():
        drain.stop(this, master, request)
    logs.finish()
    say("stopped" if request else f"condor_master ended with status {master.status}")
    return 0 if request or master.status in ASKED_TO_EXIT else 1


if __name__ == "__main__":
    sys.exit(main())
