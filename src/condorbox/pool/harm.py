"""The jobs that a change would interrupt, or would leave with nowhere to run."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from condorbox.engine import Container
from condorbox.jobs.views import size
from condorbox.pool import caller, retiring
from condorbox.pool.difference import Difference
from condorbox.pool.options import Options, Share
from condorbox.pool.pool import Pool, name_flag
from condorbox.rules import images, parsing
from condorbox.rules.messages import Problem

NOT_STARTED = "member(JobStatus, {1, 5})"
# The running jobs that do not outlive their submit node, each with the reason.
TIED_TO_THE_SUBMIT_NODE = {
    'JobUniverse == 11 && regexp(",", RemoteHosts)': "runs on several nodes",
    "JobUniverse == 12": "runs on that node",
    "TaskHasStdin =?= true": "gets its stdin through that node",
    "!isUndefined(DaskWorkerCores)": "works for a Dask client on that node",
}


def _first_job(pool: Pool, constraint: str) -> str | None:
    """Such as "alice's job 12"."""
    named = 'strcat(Owner, "\'s job ", RetryOf ?: ClusterId)'
    return next(
        iter(pool.ask("condor_q", "-allusers", "-limit", "1", "-constraint", constraint, "-af", named) or ()), None
    )


def interrupted(pool: Pool, change: Difference, stopped: Sequence[Container], *, cuts_off_guests: bool) -> list[str]:
    """`stopped` are the workers that cannot be left to finish their jobs."""
    counts = {pool.hostname(node): retiring.job_count(pool, node) for node in stopped}
    found = [f"{count} running job{'s' * (count > 1)} on {host}" for host, count in counts.items() if count]
    for kind, why in TIED_TO_THE_SUBMIT_NODE.items() if "submit" in change.coming else ():
        if job := _first_job(pool, f"JobStatus == 2 && {kind}"):
            found.append(f"{job}, which {why} and cannot outlive a new submit node")
    here = "|".join(map(pool.hostname, change.found))
    if cuts_off_guests and (job := _first_job(pool, f'JobStatus == 2 && !regexp("@({here})$", RemoteHost)')):
        found.append(f"{job}, which runs on a machine that has joined")
    return found


class Loss(NamedTuple):
    what: str
    jobs: str  # a constraint for those that need it
    meant: str  # the command that keeps it
    outright: str = ""  # the command that drops it in so many words


def _text(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _folders(before: Options, chosen: Options) -> list[Share]:
    def same(one: Share, other: Share) -> bool:
        return one.target == other.target and one.as_it_is_now().source == other.source

    return [old for old in before.share if not any(same(old, new) for new in chosen.share)]


def _losses(pool: Pool, before: Options, chosen: Options) -> Iterator[Loss]:
    accounts = {user.name: user for user in map(parsing.user, chosen.user or ["user1"])}
    for user in map(parsing.user, before.user or ["user1"]):
        theirs = f"Owner == {_text(user.name)}"
        if user.name not in accounts:
            yield Loss(f"the account {user.name}", theirs, "user add NAME", f"user remove {user.name}")
        elif accounts[user.name].ids not in (None, user.ids):
            differs = f"{theirs} && SharedOwner != {_text(str(replace(accounts[user.name], groups=())))}"
            yield Loss(f"the uid and gid that {user.name} has", differs, "")
    for share in _folders(before, chosen):
        inside = f"(SharedDir == {_text(share.target)}) =?= true"
        outright = f"share remove {share.given or share.source}" * os.path.isdir(share.source)
        yield Loss(f"the folder {share.given or share.source}", inside, "share add DIR", outright)
    if before.web and not chosen.web:
        yield Loss("--web, to be reached as a notebook", "IsNotebook =?= true && JobStatus < 3", "")
    if before.listen:
        return  # a machine that has joined may have the rest
    for name in before.images():
        if (image := images.parse(name)) and not any(images.are_the_same(name, each) for each in chosen.images()):
            needs = f'{NOT_STARTED} && regexp("{image.spellings()}", DockerImage ?: ContainerImage)'
            yield Loss(f"the image {name}", needs, f"image add {name}")
    if before.gpus and not chosen.gpus:
        yield Loss("the GPUs", f"{NOT_STARTED} && RequestGPUs > 0", "")
    for (resource, old), new in zip(_size(pool, before).items(), _size(pool, chosen).values(), strict=True):
        if new < old:
            what = f"a worker with over {size(new) if resource == 'Memory' else f'{new} CPUs'}"
            yield Loss(what, f"{NOT_STARTED} && Request{resource} > {new} && Request{resource} <= {old}", "")


def _size(pool: Pool, options: Options) -> dict[str, int]:
    """Of each worker, roughly."""
    machine = pool.engine.machine
    found = {
        "Cpus": max(1, int(options.cpus or machine.cpus)),
        "Memory": options.memory or machine.memory // options.workers,
    }
    for resource, variable, parser in (("Cpus", "NUM_CPUS", parsing.cpus), ("Memory", "MEMORY", parsing.mebibytes(1))):
        with suppress(ValueError):
            found[resource] = parser(options.variable(variable) or "")
    return found


def _is_anothers(share: Share, options: Options) -> bool:
    others = {user.ids[0] for user in map(parsing.user, options.user) if user.ids} - {caller.uid()}
    with suppress(FileNotFoundError, NotADirectoryError):
        try:
            return bool(caller.uid()) and os.stat(share.source).st_uid in others
        except PermissionError:
            return True
    return False


def refuse_stranding(pool: Pool, before: Options, chosen: Options, *, is_outright: bool) -> None:
    """`is_outright` says that the command names what it drops. `up` drops whatever an option no longer lists."""
    flag = name_flag(pool.name)
    for loss in _losses(pool, before, chosen):
        meant = (
            f". To add one and keep the rest: condorbox {loss.meant}{flag}"
            if loss.outright
            else f". To keep it: condorbox {loss.meant}{flag}"
        )
        meant *= bool(loss.meant) and not is_outright
        if job := _first_job(pool, loss.jobs):
            raise Problem(f"nothing was changed, since {job} needs {loss.what}. Let it end, or cancel it{meant}")
        if loss.outright and not is_outright and len(before.user) > 1 and pool.ask("condor_q", "-totals") is None:
            raise Problem(
                f"nothing was changed, since jobs may need {loss.what}, and the queue is down, so that cannot be "
                f"checked{meant}. "
                f"To drop it: condorbox {loss.outright}{flag}"
            )
    for share in _folders(before, chosen) if not is_outright else ():
        if _is_anothers(share, before):
            raise Problem(
                f"nothing was changed, since the pool would no longer share {share.source}, which is another user's. "
                f"To add a folder and keep the rest: condorbox share add DIR{flag}"
            )
