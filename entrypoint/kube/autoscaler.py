"""Scale the chart's worker groups with the queue. It runs beside the head, a round at a time."""

import random
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from condorbox.rules.messages import say
from entrypoint.condor import groups, pool, tools
from entrypoint.condor.pool import Ad
from entrypoint.kube import api, decision, pods, queues, users, workers
from entrypoint.kube.groups import Follower, Slots
from entrypoint.kube.pods import Pod
from entrypoint.kube.state import Group, UserImage
from entrypoint.settings import node
from entrypoint.system import files, paths

ADVERTISE_SECONDS = 20
HURRY_SECONDS = 10  # after a drain, so that a short job's worker is replaced at once
# The startd checks this itself as it drains, so a job that started a moment ago is safe.
STILL_IDLE = 'State == "Unclaimed" && (NumDynamicSlots ?: 0) == 0'
IMAGE_PODS = paths.RUN / "image-pods.conf"  # config.d/47-images.conf reads it


class Autoscaler:
    def __init__(self, described: Sequence[Mapping[str, Any]]) -> None:
        self.cluster, self.followers = api.Cluster(), list(map(Follower, described))
        self.selector: str = described[0]["selector"]
        self.groups: dict[str, Group] = {}
        self.can_be_strict = True
        self.told, self.told_at = "", 0.0

    def round(self) -> bool:
        """Return whether pods are about to come or go."""
        listed = [pods.read(pod, time.time()) for pod in self.cluster.pods(self.selector)]
        _admit(f"{pod.name}.{pod.uid}.{pod.own.user}@$(CONDORBOX_USERS_IMAGES)" for pod in listed if pod.own)
        slots: dict[str, list[Ad]] = defaultdict(list)
        for slot in pool.slots():
            slots[pool.text(slot, "Machine")].append(slot)
        idle = queues.read(each.rooms[None].slot for each in self.followers)
        has_settled = pods.has_everyone(node.FILE.stat().st_mtime, time.time(), listed, slots)
        # A user's image could stay off the head's list on purpose.
        accounted_for = {*slots, *(pod.name for pod in listed if pod.own)}
        whole = has_settled and idle.all_answer and idle.hosts <= accounted_for

        self.groups = {each.name: each.look(self.cluster, slots, listed, idle.hosts) for each in self.followers}
        offers = [each.offer(self.groups[each.name]) for each in self.followers]
        self._tell_doctor(offers)
        if has_settled:
            self._hold(idle, slots, offers, listed)
        known = users.read(slots, listed) if idle.jobs else {}
        decisions = decision.decide(list(self.groups.values()), list(idle.jobs), known, may_shrink=whole)
        is_changing = False
        for each in self.followers:
            mine = [pod for pod in listed if pod.group == each.name and not pod.is_deleted]
            if wanted := decisions.get(each.deployment):
                is_changing |= self._scale(each, wanted, mine) or bool(wanted.remove)
                self._remove(wanted.remove, mine)
                free = [name for name in each.pod_names if name not in {pod.name for pod in listed}]
                for name, own in zip(random.sample(free, len(free)), wanted.start, strict=False):
                    is_changing |= self._start(each, name, own, idle.ids.get(own.user) if each.as_owners else None)
            self._mark([pod for pod in mine if pod.running_since], slots, idle.hosts, whole=whole)
            each.forget_all_but({*(job.own for job in idle.jobs), *(pod.own for pod in mine)})
        return is_changing

    def _tell_doctor(self, offers: Sequence[groups.Offer]) -> None:
        news = repr([(offer.space, offer.trouble) for offer in offers])
        if news != self.told or time.monotonic() > self.told_at + ADVERTISE_SECONDS:
            groups.advertise(offers)
            self.told, self.told_at = news, time.monotonic()

    def _hold(self, idle: queues.Queues, slots: Slots, offers: Sequence[groups.Offer], listed: Sequence[Pod]) -> None:
        owns = {pod.name: pod.own for pod in listed if pod.own}
        failed = (pod for pod in listed if pod.is_images_fault and (pod.has_ended or pod.age > pods.PULL_SECONDS))
        faults = {pod.own: pod.trouble for pod in failed if pod.own and not pod.is_deleted}
        for job, queue in idle.jobs.items():
            present = [ads[0] for name, ads in slots.items() if owns.get(name) in (None, job.own)]
            if reason := queues.refusal(job, [*present, *(offer.slot for offer in offers)], offers, faults):
                queues.hold(job, queue, reason)

    def _scale(self, group: Follower, wanted: decision.Decision, mine: Sequence[Pod]) -> bool:
        for name in wanted.reopen:
            tools.run("condor_drain", "-cancel", name)
        for name in wanted.give_way:
            if tools.run("condor_drain", "-reason", workers.REASON, "-check", workers.SPARES_JOBS, name).ok:
                say(f"{name} takes no more jobs, to make room in its group")
        for name in wanted.close:
            if tools.run("condor_drain", "-reason", workers.REASON, "-check", STILL_IDLE, name).ok:
                say(f"drained {name}, which is idle")
        for name in wanted.retire:
            if tools.run("condor_off", "-peaceful", "-master", "-constraint", f'Machine == "{name}"').ok:
                say(f"{name} takes no more jobs, and ends with its last")
        group_now = self.groups[group.name]
        replicas = group_now.deployment.replicas if group_now.deployment else 0
        if wanted.replicas != replicas:
            self.cluster.scale(group.deployment, wanted.replicas)
            say(f"scaled {group.deployment} from {replicas} to {wanted.replicas}")
        for pod in mine:
            if pod.is_gated and wanted.is_wanted:
                self.cluster.patch(pod.name, pods.UNGATED)
        present = (*group_now.workers, *(pod.worker for pod in group_now.pods if pod.worker))
        just_drained = any(each.closed_seconds is not None and each.closed_seconds < HURRY_SECONDS for each in present)
        return wanted.replicas != replicas or bool(wanted.give_way) or just_drained

    def _remove(self, names: Collection[str], mine: Iterable[Pod]) -> None:
        """A pod that has ended for its image's fault stays, as the evidence, until no job wants that image."""
        for pod in mine:
            if pod.own and pods.NOT_STRICT in pod.trouble and self.can_be_strict:
                self.can_be_strict = False
                say("this cluster cannot keep a user's image from choosing more groups in its /etc/group")
            if pod.own and (pod.name in names or (pod.has_ended and not pod.is_images_fault)):
                with suppress(api.Refused):  # it may just have gone
                    self.cluster.delete(pod.name)
                    say(f"removed {pod.name}, which was for {pod.own.user}'s {pod.own.image}")

    def _start(self, group: Follower, name: str, own: UserImage, ids: tuple[int, ...] | None) -> bool:
        try:
            self.cluster.create(pods.on_image(group.template or {}, name, own, ids, strict=self.can_be_strict))
        except api.Refused as refusal:
            group.note(str(refusal).replace(name, group.deployment))
            return False
        say(f"started {name} for {own.user}'s {own.image}")
        return True

    def _mark(self, running: Iterable[Pod], slots: Slots, hosts: Collection[str], *, whole: bool) -> None:
        for pod in running:
            busy = pod.name in hosts or any(slot.get("Activity") == "Busy" for slot in slots.get(pod.name, ()))
            is_drained = any(slot.get("Draining") is True for slot in slots.get(pod.name, ()))
            cost = 1 if busy else -1 if is_drained else 0
            if (busy, cost) != (pod.is_marked_busy, pod.deletion_cost) and (busy or whole):
                with suppress(api.Refused):  # it may just have gone
                    self.cluster.patch(pod.name, pods.marks(busy, cost))


def _admit(names: Iterable[str]) -> None:
    """Tell the collector of the pods on users' images, so that a token is worth nothing once its pod is gone."""
    line = f"CONDORBOX_IMAGE_PODS = {','.join(sorted(names))}\n"
    if line != (IMAGE_PODS.read_text() if IMAGE_PODS.exists() else "CONDORBOX_IMAGE_PODS = \n"):
        files.replace_text(IMAGE_PODS, line)
        if not tools.run("condor_reconfig", "-addr", tools.local_address("collector") or "", "-collector").ok:
            IMAGE_PODS.write_text("")  # so that it is told again
