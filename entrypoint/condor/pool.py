"""Read the pool through HTCondor's bindings, and judge jobs against workers by ClassAd matching."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from entrypoint.condor import head_address, tools
from entrypoint.system import paths

os.environ["CONDOR_CONFIG"] = str(paths.ROOT_CONFIG)  # the bindings read it as they load

import classad2
import htcondor2

Ad = Any  # the bindings have no type annotations
Unavailable: type[Exception] = htcondor2.HTCondorException
VERSION: str = htcondor2.version()

RESOURCES = ("Cpus", "Memory", "Disk", "GPUs")
CLUSTER_CHANGE = htcondor2.TransactionFlag(1 << 7)  # SetAttribute_PostSubmitClusterChange in HTCondor's source
RETURN_SECONDS = 60  # twice the UPDATE_INTERVAL of config.d/70-faults.conf
IDLE, HELD = 1, 5
VANILLA, PARALLEL = 5, 11
WAITING = f"JobStatus == {IDLE} && member(JobUniverse, {{{VANILLA}, {PARALLEL}}})"
WITHIN = " && ".join(f"MY.{name} >= (TARGET.Request{name} ?: 0)" for name in RESOURCES)

# The other modules get the bindings only through this one, since the config has to be named before they load.
expression: Callable[[str], Any] = classad2.ExprTree
new_ad: Callable[[Any], Ad] = classad2.ClassAd
parse_ad: Callable[[str], Ad] = classad2.parseOne
send: Callable[[Ad, int, str], None] = htcondor2.send_command
reload_config: Callable[[], None] = htcondor2.reload_config


class Refused(Exception):
    """A submit, with HTCondor's reason."""


def quoted(text: str) -> str:
    """As a ClassAd string that no config file would find a macro in."""
    return str(classad2.quote(text)).replace("$", "\\044")


def _find_the_head() -> None:
    """Otherwise each of the next two would look its name up."""
    if now := head_address.macros().get(head_address.NOW):
        htcondor2.param[f"TOOL.{head_address.LAST}"] = now


def _collector() -> Any:
    _find_the_head()
    return htcondor2.Collector()


def _schedd(place: Ad | None = None) -> Any:
    _find_the_head()
    return htcondor2.Schedd(place)


def slots(constraint: str = "true") -> list[Ad]:
    return list(_collector().query(htcondor2.AdType.Slot, constraint))


def schedds() -> list[Ad]:
    return list(_collector().query(htcondor2.AdType.Schedd))


def submit_masters() -> list[Ad]:
    return list(_collector().query(htcondor2.AdType.Master, "SubmitName =!= undefined"))


def latest_start() -> float:
    """When the head or a worker last started. A head that does not list its negotiator yet is starting now."""
    nodes = 'MyType == "Negotiator" || MyType == "Machine"'
    ads = _collector().query(htcondor2.AdType.Any, nodes, ["MyType", "DaemonStartTime"])
    has_started = any(ad["MyType"] == "Negotiator" for ad in ads)
    return max(number(ad, "DaemonStartTime") for ad in ads) if has_started else time.time()


def head_has_just_started() -> bool:
    """A head starts with an empty list of workers, and each running worker returns to it with its next update."""
    ads = _collector().query(htcondor2.AdType.Negotiator, "true", ["DaemonStartTime"])
    return all(time.time() - number(ad, "DaemonStartTime") < RETURN_SECONDS for ad in ads)


def priorities() -> dict[str, float]:
    """By user: what they have had lately, divided by their weight. The lowest goes first. A newcomer is missing."""
    # From the negotiator, since the collector has no ad for a user with only parallel jobs.
    reply = tools.run("condor_userprio", "-negotiator", "-allusers", "-modular", "-af:t", "Name", "Priority")
    if not reply.ok:
        raise Unavailable(reply.errors)
    rows = (line.split("\t") for line in reply.output.splitlines() if "@" in line)
    return {name.partition("@")[0]: float(priority) for name, priority in rows}


def advertise(ads: list[Ad]) -> None:
    _collector().advertise(ads, "UPDATE_AD_GENERIC")


def generic(kind: str) -> list[Ad]:
    """The ads of this kind that come from the head itself, and are still being renewed."""
    ours = f'MyType == "{kind}" && AuthenticationMethod == "FS" && time() - LastHeardFrom < 90'
    return list(_collector().query(htcondor2.AdType.Any, ours))


def jobs(schedd: Ad | None, constraint: str, limit: int = -1) -> list[Ad]:
    return list(_schedd(schedd).query(constraint=constraint, limit=limit))


def clusters(constraint: str, attributes: Iterable[str]) -> list[Ad]:
    """Of this node's queue: the ads that the jobs of one submit share."""
    only = f"isUndefined(ProcId) && {constraint}"
    return list(_schedd().query(only, ["ClusterId", *attributes], opts=htcondor2.QueryOpt.IncludeClusterAd))


def as_text(constraint: str, attributes: Iterable[str], limit: int = -1) -> Iterator[str]:
    """This node's jobs, and the ads that the jobs of one submit share, as the history would have them."""
    ads = _schedd().query(constraint, list(attributes), limit=limit, opts=htcondor2.QueryOpt.IncludeClusterAd)
    for ad in ads:
        try:
            yield ad.printOld()
        except UnicodeDecodeError as error:  # a file's name can hold any bytes
            yield error.object.decode(errors="replace")


def submit(description: str) -> int:
    """Return the new cluster's number."""
    schedd = _schedd()
    try:
        with warnings.catch_warnings(action="ignore"):  # they are about submit files, and the user wrote none
            return int(schedd.submit(htcondor2.Submit(description)).cluster())
    except Unavailable as error:
        raise Refused(error) from None


def remove(ids: Sequence[str]) -> None:
    """Each is a job's id or a cluster's."""
    for some in ([each for each in ids if "." in each], [each for each in ids if "." not in each]):
        if some:
            _schedd().act(htcondor2.JobAction.Remove, some)


def release(ids: Sequence[str], edits: Mapping[str, str]) -> None:
    for name, value in edits.items():
        _schedd().edit(list(ids), name, value)
    _schedd().act(htcondor2.JobAction.Release, list(ids))


def knob(name: str) -> str:
    return str(htcondor2.param.get(name, ""))


def has_job(constraint: str) -> bool:
    return bool(_schedd().query(constraint, ["ProcId"], limit=1))


def edit_cluster(number: int, name: str, value: str) -> None:
    _schedd().edit(f"ClusterId == {number} && isUndefined(ProcId)", name, value, CLUSTER_CHANGE)


def kinds(schedd: Ad | None, constraint: str, attributes: Iterable[str]) -> list[Ad]:
    """An ad for each set of jobs that agree in these attributes, and in all that they refer to.

    It has their JobCount, and JobIds that begin with the first. The constraint may use only these attributes.
    """
    names = ",".join(sorted(set(attributes)))  # as one, since the schedd logs a line for each
    return list(_schedd(schedd).query(constraint, [names], opts=htcondor2.QueryOpt.GroupBy))


def running_on(schedd: Ad) -> set[str]:
    """The machines that run its jobs."""
    running = _schedd(schedd).query("JobStatus == 2", ["RemoteHost", "RemoteHosts"])
    slot_names = (name for job in running for name in job.get("RemoteHosts", job.get("RemoteHost", "")).split(","))
    return {name.rpartition("@")[2] for name in slot_names if name}


def number(ad: Ad, name: str) -> int:
    """The attribute's value, or 0 if it has none."""
    value = ad.eval(name) if name in ad else 0
    return int(value) if type(value) in (int, float) else 0


def text(ad: Ad, name: str) -> str:
    """The attribute's value, or nothing if that is no string."""
    value = ad.eval(name) if name in ad else ""
    return value if isinstance(value, str) else ""


def written(ad: Ad, name: str) -> str:
    """The attribute's expression."""
    return repr(ad.lookup(name))


_parsed = cache(expression)


def holds(clause: str, my: Ad, target: Ad) -> bool:
    value = _parsed(clause).eval(my, target)
    return type(value) in (bool, int, float) and bool(value)


def asked_of_jobs(slot: Ad) -> set[str]:
    """The attributes of a job that the slot's requirements refer to."""
    return {name.rpartition(".")[2] for name in slot.externalRefs(slot.lookup("Requirements")) if name}


def emptied(all_slots: Iterable[Ad]) -> list[Ad]:
    """Each worker's slots as they would be with no job running."""
    whole = [new_ad(repr(slot)) for slot in all_slots if slot.get("SlotType") != "Dynamic"]
    for slot in whole:
        slot["TotalSlotMemory"] = number(slot, "MemoryShare") or number(slot, "TotalSlotMemory")
        for resource in {*RESOURCES, *text(slot, "MachineResources").split()} - {"Swap"}:
            slot[resource] = number(slot, f"TotalSlot{resource}")
        slot["GPUs"] = number(slot, "SharedMachineGPUs") or slot["GPUs"]  # with those that another worker has taken
        cards = [name for name in slot if name.startswith("GPUs_") and isinstance(slot[name], classad2.ClassAd)]
        # A draining or stopping slot says that it takes nothing, and leaves out the parts of its usual answer.
        slot["Requirements"] = expression(
            f"{'START' if 'START' in slot else 'true'} && (WithinResourceLimits ?: ({WITHIN}))"
        )
        slot["Imagined"] = True  # so that it fits a parallel job that is deferred: see config.d/55-parallel.conf
        slot["AvailableGPUs"] = expression(f"{{{', '.join(cards)}}}")
    return whole


def busy(all_slots: Iterable[Ad]) -> list[Ad]:
    """What the dedicated scheduler holds while it waits for more nodes is there for the job that waits."""
    return [slot for slot in all_slots if not slot.get("PartitionableSlot") and slot.get("Activity") != "Idle"]


def user_of(slot: Ad) -> str:
    """Whose job runs there. RemoteOwner names whom the slot was claimed for, and parallel jobs pass claims on."""
    return text(slot, "RemoteUser").partition("@")[0]


def fits(job: Ad, slot: Ad) -> bool:
    return bool(job.symmetricMatch(slot))


def serves(slot: Ad, job: Ad) -> bool:
    """Whether the worker would take the job from its schedd, which matching alone does not tell."""
    return bool(job["JobUniverse"] != PARALLEL or slot.get("DedicatedScheduler") == job.get("Scheduler"))


def take(job: Ad, slot: Ad) -> bool:
    """Put one node of the job in the slot, if it fits what is left of it."""
    if not (serves(slot, job) and fits(job, slot)):
        return False
    for resource, unit in (("Cpus", 1), ("Memory", 128), ("Disk", 1024), ("GPUs", 1)):
        asked = -(-number(job, f"Request{resource}") // unit) * unit  # the startd rounds up
        left = number(slot, resource) - asked if slot.get("PartitionableSlot") else 0
        slot[resource] = max(0, left)
    return True


def nodes(job: Ad) -> int:
    return max(1, number(job, "MinHosts")) if job["JobUniverse"] == PARALLEL else 1
