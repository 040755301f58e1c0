"""Scale the chart's worker groups with the queue. It runs beside the head, a round at a time."""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from entrypoint.condor import pool, tools
from entrypoint.kube import api, decision, workers
from entrypoint.settings import node
from entrypoint.system.messages import say

MOST_JOBS = 2000  # of each queue, in one round
HEAD_SETTLES_SECONDS = 45  # longer than a node's longest pause between tries to rejoin
# The startd checks this itself as it drains, so a job that started a moment ago is safe.
STILL_IDLE = 'State == "Unclaimed" && (NumDynamicSlots ?: 0) == 0'


class Autoscaler:
    def __init__(self, described: Sequence[Mapping[str, Any]]) -> None:
        self.cluster, self.described = api.Cluster(), described
        # A guess at first; a real worker's ad once one has been seen.
        self.rooms = {group["name"]: workers.guess(group, os.environ.get("CONDORBOX_BASE", "")) for group in described}
        self.gpus = {name: room.free["GPUs"] for name, room in self.rooms.items()}  # paid for, found or not

    def _groups(self, slots: Sequence[pool.Ad]) -> list[decision.Group]:
        groups = []
        for group in self.described:
            name, scaling = group["name"], group["autoscaling"]
            by_machine = defaultdict(list)
            for slot in slots:
                if slot["Machine"].startswith(f"{group['deployment']}-") and slot.get("WorkerGroup") == name:
                    by_machine[slot["Machine"]].append(slot)
            members = []
            for ads in by_machine.values():
                if any(ad["SlotType"] != "Dynamic" for ad in ads):
                    worker, empty = workers.from_ads(ads)
                    members.append(worker)
                    if "START" in empty.slot:  # a worker that is draining or stopping leaves that out
                        self.rooms[name] = empty
            room = self.rooms[name]
            groups.append(
                decision.Group(
                    name=group["deployment"],
                    minimum=scaling["minReplicas"],
                    maximum=scaling["maxReplicas"] if scaling["enabled"] else group["replicas"],
                    idle_seconds=scaling["idleSeconds"],
                    cost=(max(room.free["GPUs"], self.gpus[name]), room.free["Cpus"], room.free["Memory"]),
                    new_room=room,
                    workers=members,
                    deployment=self.cluster.deployment(group["deployment"]) if scaling["enabled"] else None,
                )
            )
        return groups

    def _queue(self, slots: Sequence[pool.Ad]) -> tuple[list[decision.Job], bool]:
        """The idle jobs, and whether the head's view is whole: it lists every worker that runs a job."""
        schedds, jobs = pool.schedds(), []
        listed = {slot["Machine"] for slot in slots}
        whole = bool(schedds) and time.time() - node.FILE.stat().st_mtime > HEAD_SETTLES_SECONDS
        for schedd in schedds:
            try:
                idle, hosts = pool.jobs(schedd, pool.WAITING, MOST_JOBS), pool.running_on(schedd)
            except pool.Unavailable:
                whole = False
                continue
            whole = whole and hosts <= listed
            for ad in idle:
                kind = (schedd["Name"], ad["ClusterId"], *(pool.number(ad, f"Request{r}") for r in pool.RESOURCES))
                jobs.append(decision.Job((*kind, str(ad.lookup("Requirements"))), pool.nodes(ad), ad))
        return jobs, whole

    def round(self) -> None:
        slots = pool.slots()
        jobs, whole = self._queue(slots)
        groups = self._groups(slots)
        decisions = decision.decide(groups, jobs, may_shrink=whole)
        for group in groups:
            if group.deployment:
                self._apply(group.name, group.deployment.replicas, decisions[group.name])

    def _apply(self, deployment: str, replicas: int, wanted: decision.Decision) -> None:
        for name in wanted.reopen:
            tools.run("condor_drain", "-cancel", name)
        for name in wanted.close:
            if tools.run("condor_drain", "-reason", workers.REASON, "-check", STILL_IDLE, name).ok:
                say(f"drained {name}, which is idle")
        if wanted.replicas != replicas:
            self.cluster.scale(deployment, wanted.replicas)
            say(f"scaled {deployment} from {replicas} to {wanted.replicas}")
