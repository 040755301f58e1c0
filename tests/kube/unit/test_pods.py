"""What the autoscaler makes of a pod's status."""

import pytest

from entrypoint.kube import pods

BORN = "1970-01-01T00:10:00Z"  # at 600 s


def pod(state=None, container="worker", now=700, **status):
    containers = [{"name": container, "image": "lab/x", "state": state}] if state else []
    metadata = {"name": "p", "uid": "u", "creationTimestamp": BORN, "labels": {pods.GROUP: "g"}}
    return pods.read({"metadata": metadata, "spec": {}, "status": {"containerStatuses": containers, **status}}, now)


def ended(code, at=BORN, message=""):
    return {"terminated": {"exitCode": code, "startedAt": BORN, "finishedAt": at, "message": message}}


UNPULLED = {"waiting": {"reason": "ErrImagePull", "message": "denied"}}
NO_NODE = [{"reason": "Unschedulable", "message": "0/3 nodes"}]


@pytest.mark.parametrize(
    ("found", "trouble", "is_images_fault"),
    [
        (pod(UNPULLED), "the image lab/x cannot be pulled: denied", True),
        (pod(UNPULLED, "inject"), "the image lab/x cannot be pulled: denied", False),
        (pod(ended(1, message='a\n"b"\\\x1b'), phase="Failed"), "no worker starts on the image lab/x: 'b'", True),
        (pod(ended(137), phase="Failed"), "", False),
        (pod(ended(1, at="1970-01-01T01:00:00Z"), phase="Failed"), "", False),
        (pod(conditions=NO_NODE), "no node has room for its pod: 0/3 nodes", False),
        (pod(conditions=NO_NODE, now=610), "", False),
    ],
)
def test_only_what_an_image_is_to_blame_for_holds_its_jobs(found, trouble, is_images_fault):
    assert (found.trouble, found.is_images_fault) == (trouble, is_images_fault)


@pytest.mark.parametrize(("code", "trouble"), [(1, "no worker starts on the image lab/x: bad"), (137, "")])
def test_a_users_image_that_starts_again_is_judged_by_how_it_last_ended(code, trouble):
    notes = {pods.OWNER: "alice", pods.IMAGE: "lab/x", pods.MADE_FROM: "digest"}
    metadata = {"name": "p", "uid": "u", "creationTimestamp": BORN, "labels": {}, "annotations": notes}
    waiting = {"name": "worker", "image": "lab/x", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    status = {"phase": "Running", "containerStatuses": [waiting | {"lastState": ended(code, message="bad")}]}
    found = pods.read({"metadata": metadata, "spec": {}, "status": status}, 700)
    assert (found.trouble, found.is_images_fault) == (trouble, bool(trouble))


def test_a_restarted_head_is_waited_for_until_it_lists_each_worker_or_they_have_had_the_time():
    older = [pod({"running": {"startedAt": BORN}})]
    assert not pods.has_everyone(1000, 1225, older, [])
    assert pods.has_everyone(1000, 1001, older, ["p"]) and pods.has_everyone(1000, 1300, older, [])
    assert pods.has_everyone(500, 700, older, [])
