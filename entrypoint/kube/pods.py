"""Read the release's pods, and spell what is to be done to them. Values in, values out."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from condorbox.rules import images
from entrypoint.kube.state import UserImage

GROUP, BUSY, GATE = "condorbox/group", "condorbox/busy", "condorbox/wanted"
OWNER, IMAGE, MADE_FROM = "condorbox/owner", "condorbox/image", "condorbox/made-from"
COST = "controller.kubernetes.io/pod-deletion-cost"
PULL_SECONDS = 25  # by then the kubelet has tried again
NODE_SECONDS = 30  # after which other groups take the work of a pod that has no node
START_SECONDS = 60  # a worker that fails sooner never started
REJOIN_SECONDS = 240  # longer than a node's longest pause between tries to rejoin
NOT_PULLED = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError")
NOT_STARTED = ("CrashLoopBackOff", "CreateContainerConfigError", "CreateContainerError")
KILLED = (137, 143)
NOT_STRICT = "SupplementalGroupsPolicyNotSupported"


@dataclass(frozen=True)
class Pod:
    name: str
    uid: str
    group: str | None  # None for the head's and the submit node's
    own: UserImage | None
    made_from: str
    is_marked_busy: bool | None  # None if it has no mark
    deletion_cost: int
    is_ready: bool
    is_gated: bool
    is_deleted: bool
    has_ended: bool
    running_since: float | None
    age: float
    trouble: str  # why it does not start
    is_images_fault: bool  # whether that is down to the worker's image


def _time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def _trouble(status: Mapping[str, Any], age: float, *, is_own: bool) -> tuple[str, bool]:
    for each in status.get("conditions", ()):
        if each.get("reason") == "Unschedulable" and age > NODE_SECONDS:
            return f"no node has room for its pod: {each.get('message')}", False
    for each in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        waiting, ended = each["state"].get("waiting", {}), each["state"].get("terminated")
        is_worker = each["name"] == "worker"
        if is_own and waiting.get("reason") == "CrashLoopBackOff":  # a job may have killed it, so see how it ended
            waiting, ended = {}, each.get("lastState", {}).get("terminated")
        if waiting.get("reason") in NOT_PULLED:
            return f"the image {each['image']} cannot be pulled: {waiting.get('message')}", is_worker
        if waiting.get("reason") in NOT_STARTED:
            is_the_image = is_worker and waiting["reason"] == "CreateContainerError"
            return f"its container {each['name']} does not start: {waiting.get('message')}", is_the_image
        if ended and ended["exitCode"] not in (0, *KILLED) and (is_own or status["phase"] == "Failed"):
            began = _time(ended.get("startedAt") or ended["finishedAt"])
            if ended.get("reason") == "StartError" or _time(ended["finishedAt"]) - began < START_SECONDS:
                words = (ended.get("message", "").strip() or ended.get("reason", "")).splitlines()[-1:]
                return f"no worker starts on the image {each['image']}: {''.join(words)}", is_worker
    # A pod that its node turns away has no containers.
    is_rejected = status.get("phase") == "Failed" and not status.get("containerStatuses")
    return f"its pod was turned away: {status.get('reason')}: {status.get('message')}" * is_rejected, False


def read(pod: Mapping[str, Any], now: float) -> Pod:
    metadata, status = pod["metadata"], pod["status"]
    labels, notes, age = metadata["labels"], metadata.get("annotations", {}), now - _time(metadata["creationTimestamp"])
    image = images.parse(notes.get(IMAGE, "")) if MADE_FROM in notes else None
    nodes = [each["state"] for each in status.get("containerStatuses", ()) if each["name"] in ("worker", "submit")]
    trouble, is_images_fault = _trouble(status, age, is_own=image is not None)
    return Pod(
        name=metadata["name"],
        uid=metadata["uid"],
        group=labels.get(GROUP),
        own=UserImage(notes[OWNER], image) if image else None,
        made_from=notes.get(MADE_FROM, ""),
        is_marked_busy=labels[BUSY] == "true" if BUSY in labels else None,
        deletion_cost=int(notes.get(COST, 0)),
        is_ready=any(
            (each.get("type"), each.get("status")) == ("Ready", "True") for each in status.get("conditions", ())
        ),
        is_gated={"name": GATE} in pod["spec"].get("schedulingGates", ()),
        is_deleted="deletionTimestamp" in metadata,
        has_ended=status.get("phase") in ("Succeeded", "Failed"),
        running_since=next((_time(state["running"]["startedAt"]) for state in nodes if "running" in state), None),
        age=age,
        trouble=printable(trouble),
        is_images_fault=is_images_fault,
    )


def has_everyone(head_started: float, now: float, listed: Sequence[Pod], machines: Collection[str]) -> bool:
    """Whether all the workers that were there before the head have found it again, or have had the time."""
    if now - head_started > REJOIN_SECONDS:
        return True
    older = [pod for pod in listed if pod.group and not pod.is_deleted and (pod.running_since or now) < head_started]
    return all(pod.name in machines for pod in older)


def printable(text: str) -> str:
    """A short line that a ClassAd can hold. An image's author chooses some of these words."""
    plain = "".join(char if char.isprintable() and char != "\\" else " " for char in text)
    return " ".join(plain.replace('"', "'").split())[:400].rstrip(". ")


def marks(busy: bool, deletion_cost: int) -> dict[str, Any]:
    """For the chart's disruption budget, the cluster autoscaler, Karpenter, and a ReplicaSet that has to lose a pod."""
    annotations = {
        "cluster-autoscaler.kubernetes.io/safe-to-evict": json.dumps(not busy),
        "karpenter.sh/do-not-disrupt": "true" if busy else None,
        COST: str(deletion_cost) if deletion_cost else None,
    }
    return {"metadata": {"labels": {BUSY: json.dumps(busy)}, "annotations": annotations}}


UNGATED = {"spec": {"schedulingGates": [{"name": GATE, "$patch": "delete"}]}}


def digest(template: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(template["template"], sort_keys=True).encode()).hexdigest()[:16]


def on_image(
    template: Mapping[str, Any], name: str, own: UserImage, ids: tuple[int, ...] | None, *, strict: bool
) -> dict[str, Any]:
    """A pod from the chart's PodTemplate, which takes it along when it goes. Its variables read the annotations."""
    pod, source = deepcopy(template["template"]), template["metadata"]
    parent = {"apiVersion": "v1", "kind": "PodTemplate", "name": source["name"], "uid": source["uid"]}
    pod["metadata"] |= {"name": name, "ownerReferences": [parent | {"controller": True}]}
    pod["metadata"]["annotations"] |= {OWNER: own.user, IMAGE: str(own.image), MADE_FROM: digest(template)}
    pod["spec"]["containers"][0]["image"] = str(own.image)
    if ids:
        pod["spec"]["securityContext"] |= {"runAsUser": ids[0], "runAsGroup": ids[1]}
    if ids and ids[2:]:
        pod["spec"]["securityContext"].setdefault("supplementalGroups", []).extend(ids[2:])
    if strict:
        # Or the image's own /etc/group would choose more groups.
        pod["spec"]["securityContext"] |= {"supplementalGroupsPolicy": "Strict"}
    return {"apiVersion": "v1", "kind": "Pod", **pod}
