"""What the chart renders and refuses."""

import pytest
import yaml

from tests.support.shell import REPO, conda, run


def template(values, release="pool", **options):
    given = yaml.safe_dump({"image": {"repository": "example.org/pool", "tag": "v1"}} | values)
    helm = conda("helm", "kubernetes-helm") / "bin/helm"
    return run(helm, "template", release, REPO / "charts/condorbox", "-f", "-", input=given, **options)


def rendered(values, release="pool"):
    found = filter(None, yaml.safe_load_all(template(values, release).stdout))
    return {(resource["kind"], resource["metadata"]["name"]): resource for resource in found}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"worker": {}}, "worker"),
        ({"workers": {"default": {"replica": 3}}}, "replica"),
        ({"podSecurity": "none"}, "podSecurity"),
        ({"image": {"repository": "example.org/pool"}}, "set image.tag"),
        ({"workers": {"a": {"autoscaling": {"minReplicas": 11}}}}, "above maxReplicas"),
        ({"podSecurity": "restricted", "submit": {"listen": {"enabled": True}}}, "gets no token"),
        ({"externalPool": {"host": "head"}}, "needs existingSecret"),
        ({"shared": {"data": {"claim": "c", "mountPath": "data"}}}, "mountPath"),
        ({"shared": {"data": {"claim": "c", "mountPath": "/opt/"}}}, "overlaps the nodes' own /opt/htcondor"),
    ],
)
def test_wrong_values_are_refused(values, cause):
    done = template(values, check=False)
    assert done.returncode and cause in done.stderr


def test_only_init_containers_see_the_password_and_only_the_autoscaler_a_token():
    resources = rendered({"workers": {"default": {"autoscaling": {"enabled": True}}}})
    pods = [
        r["spec"]["template"]["spec"] for (kind, _), r in resources.items() if kind in ("Deployment", "StatefulSet")
    ]

    def mounting(volume, kind):
        return [c["name"] for pod in pods for c in pod[kind] if volume in {m["name"] for m in c["volumeMounts"]}]

    assert mounting("secret", "initContainers") == ["credentials"] * 3 and mounting("secret", "containers") == []
    assert mounting("api", "containers") == ["autoscaler"]
    assert [pod["automountServiceAccountToken"] for pod in pods] == [False] * 3
    assert "replicas" not in resources["Deployment", "pool-worker-default"]["spec"]


def test_a_groups_values_arrive_as_written():
    text = 'A = "{{ .Values }}"\n---\n  b: c'
    group = {"replicas": 0, "config": text, "nodeSelector": {"disk": "true"}, "env": [{"name": "X", "value": text}]}
    resources = rendered({"workers": {"big": group | {"drainSeconds": 600}}})
    spec = resources["Deployment", "pool-worker-big"]["spec"]
    pod = spec["template"]["spec"]
    assert (spec["replicas"], pod["nodeSelector"], pod["terminationGracePeriodSeconds"]) == (0, {"disk": "true"}, 610)
    assert group["env"][0] in pod["containers"][0]["env"]
    assert text in resources["ConfigMap", "pool-worker-big"]["data"]["50-chart.conf"]


def test_a_restricted_pod_is_its_users_and_has_no_fs_group_beside_a_folder_that_it_can_write():
    def context(read_only):
        shared = {"data": {"claim": "c", "mountPath": "/data", "readOnly": read_only}, "gone": None}
        resources = rendered({"podSecurity": "restricted", "submit": {"users": ["jo:1500:100"]}, "shared": shared})
        found = resources["Deployment", "pool-worker-default"]["spec"]["template"]["spec"]["securityContext"]
        return found["runAsUser"], found["runAsGroup"], found.get("fsGroup")

    assert (context(read_only=True), context(read_only=False)) == ((1500, 100, 100), (1500, 100, None))


def visible_devices(resource):
    variables = resource["spec"]["template"]["spec"]["containers"][0]["env"]
    return [each["value"] for each in variables if each["name"] == "NVIDIA_VISIBLE_DEVICES"]


def test_a_node_that_requests_no_gpu_is_shown_none():
    groups = {
        "none": {"resources": {"limits": {"nvidia.com/gpu": 0}}},
        "whole": {"resources": {"limits": {"nvidia.com/gpu": 1}}},
        "part": {"resources": {"requests": {"nvidia.com/mig-1g.5gb": "1"}}},
        "own": {"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]},
    }
    nodes = {name: r for (_, name), r in rendered({"workers": groups}).items() if "template" in r.get("spec", {})}
    assert {name.rpartition("-")[2]: visible_devices(node) for name, node in nodes.items()} == {
        **{name: ["void"] for name in ("head", "submit", "default", "none")},
        "whole": [],
        "part": [],
        "own": ["all"],
    }


def test_nor_is_a_node_of_the_examples():
    manifests = (yaml.safe_load_all(path.read_text()) for path in (REPO / "examples/kubernetes").glob("*.yaml"))
    nodes = [resource for each in manifests for resource in each if resource["kind"] == "Deployment"]
    assert list(map(visible_devices, nodes)) == [["void"]] * 4
    services = yaml.safe_load((REPO / "examples/compose/compose.yaml").read_text())["services"].values()
    assert [service["environment"]["NVIDIA_VISIBLE_DEVICES"] for service in services] == ["void"] * 3


def test_long_release_names_stay_apart():
    first, second = (rendered({}, "a" * 50 + end) for end in "12")
    assert not set(first) & set(second) and max(len(name) for _, name in first) <= 63
