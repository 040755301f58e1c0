"""Queue a job, queue its failed tasks again, or end it."""

import fcntl
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from condorbox.jobs import views
from condorbox.jobs.model import (
    ACTIVE,
    CANCELLED,
    HELD,
    STDOUT,
    TROUBLED,
    Answer,
    Needs,
    Note,
    Output,
    Queued,
    Submit,
)
from condorbox.rules.messages import Problem
from entrypoint.condor import pool
from entrypoint.jobs import finding, folder
from entrypoint.jobs.listing import ledger
from entrypoint.jobs.listing.records import Attempt
from entrypoint.jobs.starting import description, kept_slot, placement, variables
from entrypoint.settings import node

# What retry sets in a held job that is not ours, by the name of its option.
EDITS = {"cpus": "RequestCpus", "memory": "RequestMemory", "gpus": "RequestGPUs", "time": "AllowedExecuteDuration"}


def _has_sbatch_lines(asked: Submit) -> bool:
    for script in filter(os.path.isfile, (os.path.join(asked.caller.folder, word) for word in asked.command[:2])):
        with suppress(OSError), open(script, "rb") as file:
            if b"\n#SBATCH " in file.read(4096):
                return True
    return False


def _queue(asked: Submit, tasks: folder.Tasks, total: int, retry_of: int | None) -> Generator[Answer, None, int | None]:
    """Return the number of HTCondor's new cluster."""
    this = node.load()
    if not os.access(asked.caller.folder, os.X_OK):
        raise Problem(f"{folder.user()} cannot enter {asked.caller.folder}. Check its owner and mode")
    place = placement.choose(asked, this)
    given, needed, notes = variables.chosen(asked, place, this)
    yield from notes
    if _has_sbatch_lines(asked):
        yield Note("the script's #SBATCH lines mean nothing here. Give options such as --memory and --array instead")
    if place.waits_for:
        yield Note(f"this job waits for a machine to join the pool, since no worker fits it: {place.waits_for}")
    plan = description.Plan(asked, place, tasks, total, needed, retry_of, kept_slot.is_wanted(asked))
    if asked.dry_run:
        heading = "# A real submit also has `input`: a private file with the job's variables.\n"
        yield Output(STDOUT, os.fsencode(heading + description.write(plan, None)))
        return None
    own_folder = folder.make(asked, tasks, given)
    try:
        cluster = pool.submit(description.write(plan, own_folder))
    except pool.Refused as error:
        folder.remove(own_folder)
        raise Problem(f"HTCondor refused the job: {error}") from None
    if plan.keeps_its_slot:
        kept_slot.release(cluster)
    if place.head_is_away:
        yield Note("the pool's head does not answer, so this job waits in the queue until the head is back")
    return cluster


@contextmanager
def _alone(doing: str) -> Iterator[None]:
    """Among this user's commands."""
    with (folder.root() / f".{doing}-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _queued_before(key: str) -> int | None:
    """The key names the job's folder, and the job's ad names that too. So no crash can hide a job from its repeat."""
    if not (own_folder := folder.root() / key).exists():
        return None
    if not (job := ledger.queued_from(str(own_folder))):
        folder.remove(own_folder)
    return job


def submit(asked: Submit) -> Iterator[Answer]:
    tasks: folder.Tasks = list(enumerate(asked.items)) if asked.items else [(0, None)]
    with _alone("submit") if asked.key else nullcontext():
        job = (asked.key and _queued_before(asked.key)) or (yield from _queue(asked, tasks, len(tasks), None))
    if job:
        yield Queued(str(job))


def _ids(attempts: Sequence[Attempt]) -> list[str]:
    """HTCondor's. A cluster that has tasks yet to be made is named as a whole."""
    whole = {each.cluster for each in attempts if each.process == ledger.NOT_QUEUED}
    return [*map(str, whole), *(f"{each.cluster}.{each.process}" for each in attempts if each.cluster not in whole)]


def _release(job: str, tasks: Sequence[Attempt], needs: Needs) -> Iterator[Answer]:
    """For a job that is not ours. The history lacks its variables, so a failed task cannot be made anew."""
    cannot = f"job {job} was not made by condorbox run or submit, so only its held tasks can be retried"
    if not (held := [each for each in tasks if each.state == HELD]):
        raise Problem(f"{cannot}. Submit it again as you did before")
    if needs.image or needs.arch or needs.env:
        raise Problem(f"{cannot}, and with no --image, --arch or --env. Submit it again with those in its file")
    if len(held) < len(tasks):
        yield Note(cannot)
    edits = {attribute: str(value) for name, attribute in EDITS.items() if (value := getattr(needs, name)) is not None}
    pool.release(_ids(held), edits)


def _resubmit(tasks: Sequence[Attempt], needs: Needs) -> Iterator[Answer]:
    """These tasks last ran with the same options."""
    last = tasks[0]
    before = folder.request(last.folder or "")
    if last.retry is None:
        raise Problem(
            f"job {last.job} had a pipe or a file for its stdin, which was not kept. Run it as you did before"
        )
    merged = Needs._make(old if new is None else new for old, new in zip(before.needs, needs, strict=True))
    asked = before._replace(needs=merged._replace(env=(before.needs.env or {}) | (needs.env or {})))
    yield from _queue(asked, [(each.task, each.item) for each in tasks], last.total, last.job)
    if held := [each for each in tasks if each.state == HELD]:
        pool.remove(_ids(held))


def retry(job: str, needs: Needs) -> Iterator[Answer]:
    with _alone("retry"):  # or two at once would each run the same tasks
        whole, tasks = finding.own(job, "retry it")
        chosen = [each for each in tasks if each.state in TROUBLED or ("." in job and each.state == CANCELLED)]
        if not chosen and (cancelled := next((each for each in tasks if each.state == CANCELLED), None)):
            raise Problem(
                f"job {whole.id} has no failed task. To retry a cancelled one, name it: {whole.id}.{cancelled.task}"
            )
        if not chosen:
            raise Problem(f"job {whole.id} has no failed or held task to retry: {views.counts(whole)}")
        if "." in job and chosen[0].process == ledger.NOT_QUEUED:
            raise Problem(f"task {job} has not been queued yet. Retry the whole job")
        if not chosen[0].folder:
            yield from _release(whole.id, chosen, needs)
        for earlier in dict.fromkeys(filter(None, (each.folder for each in chosen))):
            yield from _resubmit([each for each in chosen if each.folder == earlier], needs)
    yield Queued(whole.id)


def cancel(job: str) -> Iterator[Answer]:
    whole, tasks = finding.own(job, "cancel it")
    if not (left := [each for each in tasks if each.state in (*ACTIVE, HELD)]):
        yield Note(f"job {whole.id} has already ended: {views.counts(whole)}")
        return
    if "." not in job:
        pool.remove(list({str(each.cluster) for each in left}))
    elif left[0].process == ledger.NOT_QUEUED:
        raise Problem(
            f"task {job} is too far down the job's list to be in the queue yet. Cancel it later, or the whole job"
        )
    else:
        pool.remove(_ids(left))
    yield Note(f"job {whole.id} is cancelled", is_aside=True)
