"""Values that were written for the first chart give the same objects, to which more may have been added."""

import shutil

import pytest

from tests.support import release
from tests.support.charts import rendered
from tests.support.shell import REPO

NODE = {
    "config": "A = b",
    "env": [{"name": "POOL_DOMAIN", "value": "lab.example"}],
    "volumes": [{"name": "more", "emptyDir": {}}],
    "volumeMounts": [{"name": "more", "mountPath": "/more"}],
    "nodeSelector": {"disk": "fast"},
    "tolerations": [{"operator": "Exists"}],
    "priorityClassName": "high",
    "podAnnotations": {"a": "b"},
    "resources": {"requests": {"cpu": 2, "memory": "1Gi"}},
}
GROUP = NODE | {"image": "their/image", "shmSize": "2Gi", "drainSeconds": 30}
GPU = {"drainSeconds": 0, "resources": {"limits": {"nvidia.com/gpu": 1}}, "autoscaling": {"enabled": True}}
SETS = {
    "defaults": {"workers": {"default": {"drainSeconds": 20}}},
    "everything": {
        "head": NODE | {"service": {"type": "NodePort"}},
        "submit": NODE | {"image": "their/image", "users": ["a", "b"], "persistence": {"storageClass": ""}},
        "workers": {"default": GROUP, "gpu": GPU},
        "metrics": {"enabled": True},
        "networkPolicy": {"enabled": True},
    },
    "restricted": {
        "podSecurity": "restricted",
        "submit": {"persistence": {"existingClaim": "c"}},
        "workers": {"default": GROUP},
    },
    "guests": {
        "externalPool": {"host": "cm.example.org", "secretKind": "token"},
        "workers": {"default": GROUP | {"ownerOnly": "a", "leaveAfterIdleSeconds": 60}},
    },
}
# What only restarts a pod, a probe's patience, the autoscaler's private file, and the users' new place.
MAY_DIFFER = {"checksum/config", "timeoutSeconds", "groups.json", "SUBMIT_USER"}


def missing(old, new, path=""):
    if path.rpartition("/")[2] in MAY_DIFFER or path.endswith("checksum/config") or not old:
        return []
    if isinstance(old, dict) and isinstance(new, dict):
        return [lost for key in old for lost in missing(old[key], new.get(key), f"{path}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and isinstance(old[0], dict):
        ways = ([missing(each, other, f"{path}/{each.get('name')}") for other in new] for each in old)
        return [lost for found in ways for lost in min(found, key=len)]
    return [] if old == new else [f"{path}: {old} is now {new}"]


@pytest.mark.parametrize("name", SETS)
def test_old_values_give_equivalent_objects(name, tmp_path):
    values, first = SETS[name] | {"existingSecret": "s"}, release.tree(release.FIRST) / "charts/condorbox"
    today = rendered(values)
    assert missing(rendered(values, chart=first), today) == []

    # With --reuse-values, Helm has only the first chart's defaults.
    reused = shutil.copytree(REPO / "charts/condorbox", tmp_path / "chart")
    shutil.copy(first / "values.yaml", reused)
    assert rendered(values, chart=reused) == today
