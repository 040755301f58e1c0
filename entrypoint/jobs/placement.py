"""Decide where a job can run, how it gets its folder, and whether it may have the caller's variables."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from condorbox.jobs import views
from condorbox.jobs.model import Submit
from condorbox.rules.messages import Problem
from entrypoint.condor import groups, pool
from entrypoint.condor.pool import Ad
from entrypoint.doctor import idle, workers
from entrypoint.doctor.workers import Worker
from entrypoint.jobs import folder, sandbox
from entrypoint.settings.node import Node
from entrypoint.system import paths

RUNS_TASKS = "TARGET.RunsTasks =?= true"  # see config.d/49-tasks.conf
HAS_THE_HOME = "TARGET.SharedHomes =?= MY.SharedHomes && stringListMember(MY.Owner, TARGET.OwnerNames)"
UNUSABLE = re.compile(r'[\x00-\x1f\x7f\udc80-\udcff\ufeff\\$",]|\s$')  # in a path that HTCondor is given


class Place(NamedTuple):
    initial: str  # the job's folder, or the nearest above it that HTCondor can name
    inputs: list[str] | None  # None if it runs in its folder
    requirements: str
    seen: tuple[Path, ...]  # the submit node's folders that the worker has too
    needs_the_homes: bool
    is_trusted: bool  # it cannot run on a joined machine
    waits_for: str | None  # why no worker fits it yet


def _imagined(asked: Submit, this: Node) -> Ad:
    """As much of the job's ad as decides which workers fit it."""
    needs, clauses = asked.needs, [RUNS_TASKS]
    job = {"JobUniverse": pool.PARALLEL if asked.nodes else pool.VANILLA, "MinHosts": asked.nodes or 1}
    job |= {"RequestCpus": needs.cpus or 1, "RequestMemory": needs.memory or 1, "RequestGPUs": needs.gpus or 0}
    ad = pool.new_ad(job | {"RequestDisk": 1})
    ad["Owner"], ad["SharedHomes"] = folder.user(), pool.knob("CONDORBOX_HOMES_ID") or "none"
    ad["Scheduler"] = f"DedicatedScheduler@{this.submit_name}@"
    if needs.image:
        ad["ContainerImage"] = f"docker://{needs.image}"
        clauses.append("TARGET.HasDockerURL")
    if share := next(filter(Path(asked.caller.folder).is_relative_to, this.shared_dirs), None):
        ad["SharedDir"] = share
        clauses.append('stringListMember(MY.SharedDir, TARGET.SharedDirs, ",")')
    ad["Requirements"] = pool.expression(" && ".join(clauses))
    return ad


def _workers(job: Ad) -> list[Worker]:
    """With those that could be started. None if the head is away, and then the job is queued unchecked."""
    with suppress(pool.Unavailable):
        offers = [replace(offer, space=max(1, offer.space)) for offer in groups.advertised()]
        return [*workers.read(), *workers.to_come(offers, job)]
    return []


def _misfit(job: Ad, asked: Submit, known: list[Worker]) -> str | None:
    sizes, needs = {worker.size for worker in known}, asked.needs
    if not idle.too_large(job, sizes):
        return (cause := idle.unfit(job, known)) and f"it {cause}"
    wanted = {"cpus": (0, needs.cpus), "memory": (1, needs.memory), "gpus": (3, needs.gpus)}
    for name, (position, amount) in wanted.items():
        if amount and amount > (most := max(size[position] for size in sizes)):
            given, largest = (views.size(each) if name == "memory" else each for each in (amount, most))
            return f"--{name} {given} is more than any has. The most is {largest}"
    return "none has that many CPUs, that much memory and that many GPUs together. Ask for less"


def choose(asked: Submit, this: Node, *, stay_home: bool = False) -> Place:
    """`stay_home` keeps the job to the workers that have the homes."""
    here, job = Path(asked.caller.folder), _imagined(asked, this)
    known = _workers(job)
    misfit = _misfit(job, asked, known) if known else None
    if misfit and not this.listen_port:
        raise Problem(f"no worker fits this job: {misfit}")
    homes_are_shared = job["SharedHomes"] != "none" and folder.home().parent == paths.HOMES
    fitting = [worker.slot for worker in known if pool.fits(job, worker.slot)]
    with_homes = [pool.holds("TARGET.SharedHomes =?= MY.SharedHomes", job, slot) for slot in fitting]
    can_stay = homes_are_shared and not misfit and (any(with_homes) or not (known or asked.needs.image))
    # A worker that is started on a user's image has no homes, though its group's have.
    stays = can_stay and (stay_home or all(with_homes)) and not (asked.needs.image and this.pods_service)
    seen = (*map(Path, this.shared_dirs), *[paths.HOMES] * stays)
    if pool.knob("CONDORBOX_IS_MINICONDOR").lower() == "true":
        seen, stays = (Path("/"),), False
    initial, inputs = next(p for p in (here, *here.parents) if not UNUSABLE.search(str(p))), None
    if not any(map(initial.is_relative_to, seen)):
        try:
            if initial != here:
                raise Problem(f"HTCondor cannot take the path of {here}. Rename it, or use a shared folder")
            inputs = sandbox.inputs(here)
        except Problem:
            if can_stay and not stay_home:
                return choose(asked, this, stay_home=True)
            raise
        seen, stays = (), False
    requirements = f"{RUNS_TASKS} && {HAS_THE_HOME}" if stays else RUNS_TASKS
    return Place(str(initial), inputs, requirements, seen, stays, stays or not this.listen_port, misfit)
