"""Upgrades and rollbacks with Helm 3 and Helm 4, after kubectl or the autoscaler has scaled a group."""

import pytest

from tests.support.kube import Namespace, Pod, scaling
from tests.support.kube.machines import HELMS
from tests.support.nodes import UNTIL_GO

pytestmark = pytest.mark.nodes
GROUP = "deployment/pool-worker-default"
NOWHERE = {"nodeSelector": {"disk": "none"}}  # for pods that only have to be counted


@pytest.fixture(params=HELMS, ids="helm{}".format)
def namespace(cluster, request):
    new = Namespace(cluster, helm=request.param)
    assert new.helm("version", "--short").startswith(f"v{request.param}.")
    yield new
    print(new.report())
    new.close()


def replicas(namespace, name=GROUP):
    return namespace.get(name)["spec"]["replicas"]


def values(count, config=""):
    workers = {"default": NOWHERE | {"replicas": count}}
    return {"podSecurity": "restricted", "submit": NOWHERE | {"config": config}, "workers": workers}


def config(namespace):
    return namespace.get("configmap", "pool-submit")["data"]["50-chart.conf"].strip()


def test_the_values_win_over_kubectl_scale(namespace):
    namespace.enforce("restricted")
    namespace.install("pool", values(2), wait=False)
    namespace.kubectl("scale", GROUP, "statefulset/pool-submit", "--replicas=0")
    namespace.install("pool", values(2, "A = 1"), wait=False)
    assert (replicas(namespace), replicas(namespace, "statefulset/pool-submit"), config(namespace)) == (2, 1, "A = 1")

    namespace.kubectl("scale", GROUP, "--replicas=5")
    namespace.install("pool", values(3), wait=False)
    assert replicas(namespace) == 3
    namespace.kubectl("scale", GROUP, "--replicas=4")
    namespace.helm("rollback", "pool")
    assert (replicas(namespace), config(namespace)) == (2, "A = 1")

    namespace.install("pool", values(2) | {"workers": {"default": None}}, wait=False)
    namespace.helm("rollback", "pool", "1")
    assert replicas(namespace) == 2
    assert not namespace.get("roles,rolebindings")["items"]


def test_the_autoscaler_keeps_its_count_until_the_group_is_fixed(namespace):
    fixed, scaled = {"workers": {"default": {"replicas": 1}}}, {"workers": {"default": scaling(idleSeconds=600)}}
    namespace.install("pool", fixed, wait=False)
    namespace.install("pool", scaled)
    jobs = Pod(namespace, "pool-submit-0").script(UNTIL_GO, "output = out.$(Process)", queue="queue 2")
    busy = jobs.wait_for_start(2).hosts()
    namespace.install("pool", scaled | {"limits": {"maxTime": "1d"}}, wait=False)
    namespace.helm("rollback", "pool")
    assert sorted(pod.name for pod in namespace.workers()) == busy

    namespace.helm("rollback", "pool", "1")
    assert replicas(namespace) == 1
    for name in busy:
        Pod(namespace, name).sh("touch /tmp/go")
    assert sorted(jobs.output("out.*").split()) == jobs.hosts() == busy


@pytest.mark.parametrize("namespace", [4], indirect=True)
def test_where_no_role_may_be_made_an_upgrade_changes_nothing_and_names_the_fix(namespace):
    no_role = {"autoscaler": {"createRole": False}}
    namespace.install("pool", values(2) | no_role, wait=False)
    namespace.kubectl("scale", GROUP, "--replicas=5")
    refusal = namespace.try_to_install("pool", values(3, "A = 1") | no_role)
    assert (replicas(namespace), config(namespace)) == (5, "")
    namespace.cluster.run("sh", "-c", refusal.partition("upgrade again: ")[2].splitlines()[0])
    namespace.install("pool", values(3, "A = 1") | no_role, wait=False)
    assert (replicas(namespace), config(namespace)) == (3, "A = 1")

    namespace.kubectl("scale", GROUP, "--replicas=5")
    namespace.helm("rollback", "pool", "--force-conflicts")
    assert (replicas(namespace), config(namespace)) == (2, "")
