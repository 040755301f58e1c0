"""Why a pool whose nodes have joined runs no jobs."""

import socket
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from condorbox.rules.messages import Problem
from entrypoint.condor import addresses, groups, pool, tools
from entrypoint.condor.pool import Ad
from entrypoint.doctor import jobs, workers
from entrypoint.doctor.workers import Worker
from entrypoint.settings.node import Node

UNAVAILABLE = "cannot read the pool: {}. Run doctor on the head and on each submit node"
NO_WORKERS = "the pool has no workers. Start a worker. If a worker is already running, its log says why it cannot join"
NO_WORKERS_YET = (
    "the pool has no workers yet. The head has just started, and running workers take up to a minute to report to it. "
    "If none has by then, start a worker, or read its log"
)


def findings(this: Node) -> Iterator[str]:
    try:
        everyone = workers.read()
        if this.serves("worker"):
            yield from _own_slots(this, everyone)
        if this.role == "worker":
            return
        offers = groups.advertised()
        yield from workers.stalled(offers)
        if not everyone and not any(offer.space for offer in offers):
            yield NO_WORKERS_YET if pool.head_has_just_started() else NO_WORKERS
        yield from _shared_names(pool.submit_masters())
        yield from _some(workers.troubles(everyone), "take no jobs")
        for queue in _queues(this, everyone, offers):
            yield from _some(workers.cut_off(everyone, queue.unreachable), "do not answer the submit node")
            yield from queue.findings()
    except pool.Unavailable as error:
        yield UNAVAILABLE.format(error)


def notes(this: Node) -> list[str]:
    """What is no fault, but would look like one."""
    with suppress(pool.Unavailable):
        if this.role != "head":
            everyone = workers.read()
            return list(workers.passed_over(_own(everyone) if this.role == "worker" else everyone, pool.schedds()))
    return []


def explain(this: Node, cluster: str, process: str | None) -> list[tuple[str, bool]]:
    try:
        queues = _queues(this, workers.read(), groups.advertised())
        return [line for queue in queues for line in queue.explain(cluster, process)]
    except pool.Unavailable as error:
        raise Problem(UNAVAILABLE.format(error)) from None


def _queues(this: Node, everyone: Sequence[Worker], offers: Sequence[groups.Offer]) -> Iterator[jobs.Queue]:
    """Only a submit node can try its own way to the workers. Its ad tells of those that a claim has failed on."""
    for schedd in pool.schedds():
        unreachable = set(pool.text(schedd, "UnreachableWorkers").split())
        if this.role == "head":
            yield jobs.Queue(schedd, everyone, unreachable, offers)
        elif schedd["Name"] == f"{this.submit_name}@":
            unreachable |= addresses.unreachable(each.address for each in everyone)
            yield jobs.Queue(schedd, everyone, unreachable, offers)


def _some(lines: Iterable[str], others_do: str) -> Iterator[str]:
    found = list(lines)
    yield from found[: jobs.MOST_LINES]
    if rest := found[jobs.MOST_LINES :]:
        yield f"{len(rest)} more workers {others_do}. Fix those above first"


def _host() -> str:
    return socket.gethostname().partition(".")[0].lower()


def _own(everyone: Sequence[Worker]) -> list[Worker]:
    return [worker for worker in everyone if worker.name.partition(".")[0].lower() == _host()]


def _own_slots(this: Node, everyone: Sequence[Worker]) -> Iterator[str]:
    host, own = _host(), _own(everyone)
    if others := {addresses.ip(each.address) for each in own} - {addresses.ip(tools.local_address("startd") or "")}:
        yield f"the worker at {others.pop()} has this one's host name, {host}, and hides it. Give each its own"
    if this.gpus_given and own and not any(worker.slot["GPUs"] for worker in own):
        yield (
            f"this container was given GPUs ({this.gpus_given}), but HTCondor found none. It needs a working "
            "libcuda.so.1: check that the engine mounts the driver, and that NVIDIA_DRIVER_CAPABILITIES has compute"
        )
    if this.role == "worker":
        yield from workers.troubles(own)


def _shared_names(masters: Sequence[Ad]) -> Iterator[str]:
    by_name = defaultdict(list)
    for master in masters:
        by_name[master["SubmitName"]].append(master)
    for name, ads in by_name.items():
        # The ad of a node that was replaced lingers, but was last heard before its successor started.
        youngest = max(ad["DaemonStartTime"] for ad in ads)
        live = sorted(addresses.ip(ad["MyAddress"]) for ad in ads if ad["LastHeardFrom"] > youngest)
        if len(live) > 1:
            yield (f"two submit nodes have one name, {name} (at {' and '.join(live)}). Give each its own SUBMIT_NAME")
