"""One of the chart's worker groups, followed from round to round."""

import os
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from entrypoint.condor import groups, pool
from entrypoint.condor.pool import Ad
from entrypoint.kube import api, pods, workers
from entrypoint.kube.pods import Pod
from entrypoint.kube.state import Group, ImagePod, UserImage, Worker

JOIN_SECONDS = 120  # for a running pod to be listed by the head
REMEMBER_SECONDS = 600  # a group's trouble, once the pods that showed it have gone
Slots = Mapping[str, Sequence[Ad]]  # by machine


class Follower:
    def __init__(self, described: Mapping[str, Any]) -> None:
        self.name, self.deployment, self.scaling = described["name"], described["deployment"], described["autoscaling"]
        self.replicas, self.as_owners = described["replicas"], described.get("asOwners", False)
        self.patterns: Sequence[str] = self.scaling["images"]
        self.pod_names: Sequence[str] = described.get("podNames", ())  # the Role lets us delete no others
        self.guess = workers.guess(described, os.environ.get("CONDORBOX_BASE", ""))
        self.rooms: dict[UserImage | None, workers.Room] = {None: self.guess}  # real ones, once they have been seen
        self.template: api.Object | None = None
        self.joined: set[str] = set()
        self.unlisted: dict[str, float] = {}  # running pods that have not joined, and since when
        self.last_used: dict[str, float] = {}
        self.trouble, self.troubled_at = "", 0.0

    def note(self, trouble: str) -> None:
        self.trouble, self.troubled_at = pods.printable(trouble), time.monotonic()

    def room_on(self, own: UserImage) -> workers.Room | None:
        if not any(map(own.image.matches, self.patterns)):
            return None
        if own not in self.rooms:
            slot = groups.on_image(self.guess.slot, str(own.image))
            slot["SharedHomes"] = ""  # a user's image gets no homes
            self.rooms[own] = replace(self.guess, slot=slot)
        return self.rooms[own]

    def forget_all_but(self, owns: Collection[UserImage | None]) -> None:
        self.rooms = {own: room for own, room in self.rooms.items() if not own or own in owns}

    def _worker(self, slots: Sequence[Ad], pod: Pod) -> Worker | None:
        with suppress(*workers.NONSENSE):
            worker, empty = workers.from_ads(slots)
            if "START" in empty.slot:  # a worker that is draining or stopping leaves that out
                self.rooms[pod.own] = empty
            users = frozenset({pod.own.user}) if pod.own and worker.users else worker.users
            age = time.time() - pod.running_since if pod.running_since else 0
            return replace(worker, users=users, age=age, is_ready=pod.is_ready, deletion_cost=pod.deletion_cost)
        return None

    def look(self, cluster: api.Cluster, slots: Slots, listed: Sequence[Pod], hosts: Collection[str]) -> Group:
        """`listed` are the release's pods, and `hosts` the workers that run jobs."""
        now, scales = time.monotonic(), self.scaling["enabled"]
        mine = [pod for pod in listed if pod.group == self.name and not pod.is_deleted]
        live = {pod.name: pod for pod in mine if not pod.has_ended}
        joined = {
            name: worker
            for name in live
            if name in slots and slots[name][0].get("WorkerGroup") == self.name
            if (worker := self._worker(slots[name], live[name]))
        }
        deployment = cluster.deployment(self.deployment) if scales else None
        self.template = cluster.template(self.deployment) if self.patterns else None
        self._judge(mine, joined, deployment.trouble if deployment else "")
        self.last_used = {name: now if name in hosts else self.last_used.get(name, now) for name in live}

        current = pods.digest(self.template) if self.template else ""
        own_pods = [
            ImagePod(
                name=pod.name,
                own=pod.own,
                worker=joined.pop(pod.name, None),
                unused_seconds=now - self.last_used.get(pod.name, 0),
                is_failing=pod.is_images_fault,
                is_outdated=pod.made_from != current or not self.room_on(pod.own),
            )
            for pod in mine
            if pod.own and (not pod.has_ended or pod.is_images_fault)
        ]
        room = self.rooms[None]
        return Group(
            name=self.deployment,
            minimum=self.scaling["minReplicas"],
            maximum=self.scaling["maxReplicas"] if scales else len(live),
            idle_seconds=self.scaling["idleSeconds"],
            # Its GPUs are paid for, found or not.
            cost=(max(room.free["GPUs"], self.guess.free["GPUs"]), room.free["Cpus"], room.free["Memory"]),
            new_room=room,
            workers=list(joined.values()),
            deployment=deployment,
            trouble=self.trouble,
            pods=own_pods,
            room_on=self.room_on,
        )

    def _judge(self, mine: Sequence[Pod], joined: Collection[str], refusal: str) -> None:
        """Find why it cannot grow. A user's image that fails is no trouble of the group's."""
        now = time.monotonic()
        waiting = [pod for pod in mine if pod.name not in joined and not (pod.own and pod.is_images_fault)]
        # Kubernetes keeps a pod that has failed for days.
        recent = (pod for pod in waiting if not pod.has_ended or pod.age < JOIN_SECONDS)
        troubles = [refusal, *(pod.trouble for pod in recent if pods.NOT_STRICT not in pod.trouble)]
        self.unlisted = {p.name: self.unlisted.get(p.name, now) for p in waiting if p.running_since and not p.own}
        late = (name for name, since in self.unlisted.items() if now - since > JOIN_SECONDS)
        troubles += [f"the head does not list its pod {name}, whose log says why" for name in late]
        has_grown, self.joined = not self.joined.issuperset(joined), set(joined)
        if trouble := next(filter(None, troubles), ""):
            self.note(trouble)
        elif has_grown or now - self.troubled_at > REMEMBER_SECONDS * self.scaling["enabled"]:
            self.trouble = ""

    def offer(self, group: Group) -> groups.Offer:
        """The guessed slot, since a real one holds secrets."""
        most = self.scaling["maxReplicas"] if group.deployment else self.replicas
        space = max(0, most - len(group.workers))
        self.guess.slot.update(self.guess.free)
        return groups.Offer(self.name, pool.new_ad(repr(self.guess.slot)), space, self.patterns, self.trouble)
