"""The pool's workers, and why any of them takes no job just now."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from condorbox.rules import images
from entrypoint.condor import addresses, architectures, groups, pool
from entrypoint.condor.pool import Ad

STALLED = "Have an admin fix that. Meanwhile other groups take the jobs that fit them"
AUTOSCALER = "autoscaler"  # in the reason for a drain that ends by itself when a job needs the worker


@dataclass(frozen=True, eq=False)
class Worker:
    name: str
    address: str
    slot: Ad  # as it would be with no job and no trouble
    size: tuple[int, ...]  # of pool.RESOURCES
    trouble: str  # its own account: a cause and a fix
    leaving: str  # the same, for a worker that is sound


def _leaving(slot: Ad) -> str:
    if slot.get("Draining") is True:
        undo = f"is draining, so takes no new job. End that with condor_drain -cancel {slot['Name']}, or add a worker"
        return "" if AUTOSCALER in slot.get("DrainReason", "") else undo
    return "is stopping. Start it again, or add a worker" if slot.get("Requirements") is False else ""


def read() -> list[Worker]:
    """One for each slot that is not part of another. A worker that `up` has replaced is left out."""
    workers = []
    for slot in pool.slots('SlotType =!= "Dynamic" && Closed =!= true'):
        (empty,) = pool.emptied([slot])
        trouble = pool.text(slot, "WorkerTrouble")
        if trouble and slot.get("START") is False:
            empty["START"] = True
        elif not trouble and slot.get("Requirements") is not False:
            empty["Requirements"] = slot.lookup("Requirements")  # with an admin's own clauses and health checks
        size = tuple(empty[resource] for resource in pool.RESOURCES)
        workers.append(Worker(slot["Machine"], slot["MyAddress"], empty, size, trouble, _leaving(slot)))
    return sorted(workers, key=lambda worker: worker.name)


def to_come(offers: Sequence[groups.Offer], job: Ad) -> Iterator[Worker]:
    """Those that the autoscaler could start for this job."""
    image = images.parse(groups.named_image(job)) if job["JobUniverse"] == pool.VANILLA else None
    for offer in offers:
        slot = groups.on_image(offer.slot, str(image)) if image and offer.allows(image) else offer.slot
        size = tuple(slot[resource] for resource in pool.RESOURCES)
        stalled = offer.trouble and f"cannot grow: {offer.trouble}. {STALLED}"
        count = min(pool.nodes(job), offer.space if slot is offer.slot else 1)
        yield from [Worker(f"group {offer.name}", "", slot, size, "", stalled)] * count


def stalled(offers: Sequence[groups.Offer]) -> Iterator[str]:
    return (f"worker group {each.name} cannot grow: {each.trouble}. {STALLED}" for each in offers if each.trouble)


def troubles(workers: Sequence[Worker]) -> Iterator[str]:
    yield from dict.fromkeys(f"worker {each.name} takes no jobs: {each.trouble}" for each in workers if each.trouble)


def passed_over(workers: Sequence[Worker], schedds: Sequence[Ad]) -> Iterator[str]:
    """Those whose architecture no submit node has."""
    usual = sorted(filter(None, set(map(architectures.of, schedds))))
    for other in sorted(set(architectures.SPELLINGS).difference(usual)) if usual else ():
        if names := sorted({each.name for each in workers if architectures.of(each.slot) == other}):
            more = f" (and {len(names) - 1} more)" if names[1:] else ""
            yield (
                f"worker {names[0]}{more} is {other} and the submit node is {usual[0]}, so it stays idle until a job "
                f"asks for {other}. Give condorbox run or submit --arch {other}, or --arch any for either. In a submit "
                f"file, write requirements = {architectures.clause(other)}, or for either {architectures.EITHER}"
            )


def cut_off(workers: Sequence[Worker], unreachable: Collection[str]) -> Iterator[str]:
    for address, name in {each.address: each.name for each in workers if each.address in unreachable}.items():
        where = addresses.endpoint(address)
        fix = (
            "let it connect to the submit node, or set CCB_ADDRESS on every node"
            if addresses.is_brokered(address)
            else f"let TCP port {where.rpartition(':')[2]} through to it from the submit node, or give it a CCB_ADDRESS"
        )
        yield (
            f"worker {name} at {where} does not answer the submit node, so jobs go to other workers. If it has just "
            f"stopped, the head forgets it within 2 minutes. Otherwise {fix}"
        )


def why_closed(worker: Worker, unreachable: Collection[str]) -> str:
    """Empty if it takes jobs."""
    if worker.address in unreachable:
        return "does not answer the submit node. Fix that, or add a worker"
    return "takes no jobs. Fix that, or add a worker" if worker.trouble else worker.leaving
