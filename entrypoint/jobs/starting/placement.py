"""Decide where a job can run, how it gets its folder, and whether it may have the caller's variables."""

import os
import re
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from condorbox.jobs import views
from condorbox.jobs.model import NOTEBOOK, Submit
from condorbox.rules.messages import Problem
from entrypoint.condor import architectures, groups, pool
from entrypoint.condor.pool import Ad
from entrypoint.doctor import idle, turn, workers
from entrypoint.doctor.workers import Worker
from entrypoint.jobs import folder
from entrypoint.jobs.starting import sandbox
from entrypoint.settings import user_limits
from entrypoint.settings.node import Node
from entrypoint.system import paths

RUNS_TASKS = "TARGET.RunsTasks =?= true"  # see config.d/49-tasks.conf
HAS_THE_HOME = "TARGET.SharedHomes =?= MY.SharedHomes && stringListMember(MY.Owner, TARGET.OwnerNames)"
NO_SHARE = "Ask the pool's admin for a shared folder, or on Kubernetes for homes.claim"
SETTLE_SECONDS = 20  # for all workers to be listed, after the head or one of them has started
UNUSABLE = re.compile(r'[\x00-\x1f\x7f\udc80-\udcff\ufeff\\$",]|\s$')  # in a path that HTCondor is given


class NotInPlace(Problem):
    """What a notebook saved in a sandbox would be lost if it were cancelled, or its worker went away."""


class Place(NamedTuple):
    initial: str  # the job's folder, or the nearest above it that HTCondor can name
    inputs: list[str] | None  # None if it runs in its folder
    seen: tuple[Path, ...]  # the submit node's folders that the worker has too
    needs_the_homes: bool
    is_trusted: bool  # it cannot run on a joined machine
    waits_for: str | None = None  # why no worker fits it yet
    head_is_away: bool = False

    @property
    def requirements(self) -> str:
        return f"{RUNS_TASKS} && {HAS_THE_HOME}" if self.needs_the_homes else RUNS_TASKS


def named_folder(typed: str) -> str:
    """From a full path, or one from the home."""
    path = os.path.normpath(folder.home() / (f".{typed[1:]}" if f"{typed}/".startswith("~/") else typed))
    if not os.path.isdir(path):
        raise Problem(
            f"the pool has no folder {typed[:200]!r} that you may enter. Name a shared folder, or a folder in ~"
        )
    return path


def _imagined(asked: Submit, this: Node) -> Ad:
    """As much of the job's ad as decides which workers fit it."""
    needs = asked.needs
    clauses = [RUNS_TASKS, architectures.clause(needs.arch) if needs.arch else f'TARGET.Arch == "{pool.knob("ARCH")}"']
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


def _workers(job: Ad) -> list[Worker] | None:
    """With those that could be started. None if the head is away, and then the job is queued unchecked."""
    with suppress(pool.Unavailable):
        offers = [replace(offer, space=max(1, offer.space)) for offer in groups.advertised()]
        return [*workers.read(), *workers.to_come(offers, job)]
    return None


def _settled_workers(job: Ad) -> list[Worker] | None:
    """Workers reach the head one by one, so the one that fits this job may still be on its way."""

    def lacks_its_worker(known: list[Worker] | None) -> bool:
        return bool(known and not idle.too_large(job, {worker.size for worker in known}) and idle.unfit(job, known))

    if lacks_its_worker(known := _workers(job)):
        with suppress(pool.Unavailable):
            deadline = min(pool.latest_start(), time.time()) + SETTLE_SECONDS
            while time.time() < deadline and lacks_its_worker(known := _workers(job)):
                time.sleep(0.5)
    return known


def _misfit(job: Ad, asked: Submit, known: list[Worker]) -> str | None:
    sizes, needs = {worker.size for worker in known}, asked.needs
    if not idle.too_large(job, sizes):
        return (cause := idle.unfit(job, known)) and f"it {cause}"
    wanted = {"cpus": (0, needs.cpus), "memory": (1, needs.memory), "gpus": (3, needs.gpus)}
    for name, (position, amount) in wanted.items():
        if amount and amount > (most := max(size[position] for size in sizes)):
            given, largest = (views.size(each) if name == "memory" else each for each in (amount, most))
            return f"--{name} {given} is more than any worker has. The most is {largest}" if most else "none has a GPU"
    return "none has that many CPUs, that much memory and that many GPUs together. Ask for less"


def _homes(job: Ad, known: list[Worker], asked: Submit, this: Node) -> list[bool]:
    """For each worker that fits the job, whether it has the owner's home."""
    fitting = [worker.slot for worker in known if pool.fits(job, worker.slot)]
    are_shared = job["SharedHomes"] != "none" and folder.home().parent == paths.HOMES
    if not are_shared or (asked.needs.image and this.pods_service):  # a worker for a user's image gets no homes
        return [False]
    return [pool.holds("TARGET.SharedHomes =?= MY.SharedHomes", job, slot) for slot in fitting] if known else [True]


def _nameable(here: Path) -> Path:
    return next(each for each in (here, *here.parents) if not UNUSABLE.search(str(each)))


def _at_home(here: Path, this: Node) -> Place | None:
    """On the workers that have the homes, which no joined machine does. None if those cannot see the folder."""
    seen, initial = (*map(Path, this.shared_dirs), paths.HOMES), _nameable(here)
    place = Place(str(initial), None, seen, needs_the_homes=True, is_trusted=True)
    return place if any(map(initial.is_relative_to, seen)) else None


def _anywhere(here: Path, this: Node, *, is_notebook: bool) -> Place:
    """On any worker that fits it: in its folder if that is shared, and else in a sandbox."""
    is_one_machine = pool.knob("CONDORBOX_IS_MINICONDOR").lower() == "true"
    seen, initial = (Path("/"),) if is_one_machine else tuple(map(Path, this.shared_dirs)), _nameable(here)
    place = Place(str(initial), None, seen, needs_the_homes=False, is_trusted=not this.listen_port)
    if any(map(initial.is_relative_to, seen)):
        return place
    if is_notebook:
        fix = f"Name a folder in {', '.join(this.shared_dirs)}" if this.shared_dirs else NO_SHARE
        raise NotInPlace(f"the notebook's worker would not have {here}, so what you saved could be lost. {fix}")
    if initial != here:
        raise Problem(f"HTCondor cannot take the path of {here}. Rename it, or use a shared folder")
    return place._replace(inputs=sandbox.inputs(here), seen=())


def _check_limits(job: Ad, asked: Submit) -> None:
    if over := turn.over_the_cap(job):
        raise Problem(f"this job {over}")
    if (longest := user_limits.current().max_time) and (asked.needs.time or 0) > longest:
        raise Problem(f"--time is more than the pool's longest run time, {views.duration(longest)}. Ask for less")


def _among(known: list[Worker], job: Ad, asked: Submit, this: Node) -> Place:
    """A job stays with the homes, unless that would keep it from a worker that it can be sent to. A notebook stays."""
    here, is_notebook = Path(asked.caller.folder), asked.command[0] == NOTEBOOK
    if misfit := _misfit(job, asked, known) if known else None:
        if not this.listen_port:
            raise Problem(f"no worker fits this job: {misfit}")
        return _anywhere(here, this, is_notebook=is_notebook)._replace(waits_for=misfit)
    homes = _homes(job, known, asked, this)
    at_home = _at_home(here, this) if any(homes) else None
    if at_home and (all(homes) or is_notebook):
        return at_home
    try:
        return _anywhere(here, this, is_notebook=is_notebook)
    except Problem:
        if at_home:
            return at_home
        raise


def choose(asked: Submit, this: Node) -> Place:
    _check_limits(job := _imagined(asked, this), asked)
    known = _settled_workers(job)
    return _among(known or [], job, asked, this)._replace(head_is_away=known is None)
