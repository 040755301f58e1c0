"""Describe the chart's workers for the decision: from their ads, or from their pod while there are none."""

import re
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from entrypoint.condor import groups, pool, tools
from entrypoint.condor.pool import RESOURCES, Ad
from entrypoint.kube import api
from entrypoint.kube.state import Demand, Worker
from entrypoint.settings import setting
from entrypoint.settings.declarations import DEFAULT_DOMAIN, Settings
from entrypoint.system import limits, paths

REASON = "autoscaler"  # of our drains. config.d/51-giving-way.conf has it too
SPARES_JOBS = f'regexp("{REASON}", unparse(MaxJobRetirementTime))'  # unless other config has replaced that file's
# What reading an ad can raise, since a user's image may advertise anything.
NONSENSE = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
# Whole ones, time-sliced ones such as nvidia.com/gpu.shared, and MIG's parts such as nvidia.com/mig-1g.5gb.
GPU = re.compile(r"/(gpu(\.shared)?|mig-.+)$")


@dataclass
class Room:
    slot: Ad  # shared between copies, and given each copy's amounts when it is asked
    free: Mapping[str, int]
    guessed: bool = False

    def __deepcopy__(self, _: object) -> "Room":
        return replace(self)

    def take(self, job: Demand) -> bool:
        ad: Ad = job.ad
        if self.guessed and "RequireGPUs" in ad:
            ad = pool.new_ad(repr(ad))
            ad["RequireGPUs"] = True  # only a running worker can tell what its GPUs are
        self.slot.update(self.free)
        if not pool.take(ad, self.slot):
            return False
        self.free = {name: self.slot[name] for name in RESOURCES}
        return True


def empty_room(slot: Ad, *, guessed: bool = False) -> Room:
    return Room(slot, {name: pool.number(slot, name) for name in RESOURCES}, guessed)


def _configured(config: str) -> dict[str, str]:
    """The START expression and the attributes that a group's own config adds."""

    def value(knob: str) -> str:
        with tempfile.NamedTemporaryFile("w", dir="/dev/shm") as file:
            Path(file.name).write_text(config)
            ask = [str(paths.BIN / "condor_config_val"), knob]
            return subprocess.run(ask, env={"CONDOR_CONFIG": file.name}, capture_output=True, text=True).stdout.strip()

    names = ["START", *re.findall(r"\w+", value("STARTD_ATTRS"))]
    return {name: found for name in names if (found := value(name)) and (name, found.lower()) != ("START", "true")}


def guess(group: Mapping[str, Any], default_image: str) -> Room:
    """The slot that a pod of this group will offer."""
    given = setting.given(Settings, {variable["name"]: variable.get("value", "") for variable in group["env"]})
    settings = setting.filled(Settings, given, "worker")
    limit = {name: api.quantity(amount) for name, amount in group["limits"].items()}
    gpus = int(sum(amount for name, amount in limit.items() if GPU.search(name)))
    slot = pool.new_ad(
        {
            "Arch": tools.ARCH,
            "OpSys": "LINUX",
            "CondorVersion": pool.VERSION,
            "WorkerGroup": group["name"],
            "DedicatedScheduler": f"DedicatedScheduler@{settings['dedicated_scheduler'] or 'none'}@",
            "PartitionableSlot": not settings["single_slot"],
            "FileSystemDomain": group["name"],
            "UidDomain": f"users.{settings['domain'] or DEFAULT_DOMAIN}",
            "SharedDirs": ",".join(map(str, settings["shared_dirs"] or ())),
            "Imagined": True,
            "RunsTasks": True,
            "HasFileTransfer": True,
            "HasPerFileEncryption": True,
            "HasJobDeferral": True,
            "HasFileTransferPluginMethods": "data,dav,davs,file,ftp,http,https",
            "Cpus": settings["cpus"] or max(1, int(limit["cpu"])),
            "Memory": settings["memory"] or limits.for_jobs(int(limit["memory"])),
            "Disk": int(limit.get("ephemeral-storage", 2**50)) // 1024,
            "GPUs": gpus,
        }
    )
    owner = f'TARGET.Owner =?= "{settings["owner_only"]}"' if settings["owner_only"] else "true"
    fixed = {
        "AvailableGPUs": f"{{{', '.join(['[]'] * gpus)}}}",
        "SharedOwners": "TARGET.SharedOwner",  # a worker learns them as it starts
        "SharedHomes": "TARGET.SharedHomes" if settings["shared_homes"] else "undefined",
        "OwnerNames": "TARGET.Owner",
        "START": owner,
        "Requirements": f"START && {pool.WITHIN}",
    }
    for name, expression in (fixed | _configured(group["config"])).items():
        slot[name] = pool.expression(expression)
    return empty_room(groups.on_image(slot, settings["os_image"] or default_image), guessed=True)


def from_ads(slots: Sequence[Ad]) -> tuple[Worker, Room]:
    """One worker from its slots, and what it offers when it is empty."""
    whole = pool.emptied(slots)[0]
    empty = empty_room(whole)
    running = pool.busy(slots)
    free = {name: empty.free[name] - sum(pool.number(slot, name) for slot in running) for name in RESOURCES}

    def seconds_since(moment: int) -> float:
        """The worker's clock times its part, and the head's the rest."""
        return float(whole["MyCurrentTime"] - moment + time.time() - whole["LastHeardFrom"])

    unclaimed = (
        len(slots) == 1 and whole["State"] in ("Unclaimed", "Drained") and not pool.number(whole, "NumDynamicSlots")
    )
    last_change = max(pool.number(whole, name) for name in ("EnteredCurrentState", "NumDynamicSlotsTime"))
    idle = seconds_since(last_change) if unclaimed else None
    is_drained = whole.get("Draining") and REASON in whole.get("DrainReason", "")
    closed = seconds_since(pool.number(whole, "LastDrainStartTime")) if is_drained else None
    refusing = (slot for slot in slots if slot.get("Requirements") is False and slot["SlotType"] != "Dynamic")
    is_stopping = not is_drained and next(refusing, None) is not None
    # A drain takes back the claims of a parallel job's nodes that are yet to start, or have ended.
    is_parallel = any(
        pool.text(slot, "RemoteUser").startswith("DedicatedScheduler@") or slot.get("JobUniverse") == pool.PARALLEL
        for slot in slots
    )
    starts = (start for slot in running if (start := pool.number(slot, "JobStart")))
    worker = Worker(
        name=whole["Name"],
        room=Room(whole, free),
        idle_seconds=idle,
        closed_seconds=closed,
        is_stopping=is_stopping,
        users=frozenset(filter(None, map(pool.user_of, running))),
        busy_seconds=max(map(seconds_since, starts), default=0),
        is_full=min(free["Cpus"], free["Memory"]) <= 0,
        can_finish=not is_parallel and pool.holds(SPARES_JOBS, whole, whole),
    )
    return worker, empty
