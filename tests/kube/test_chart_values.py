"""What the chart renders and refuses."""

import json
import shutil

import pytest
import yaml

from condorbox.jobs.values import duration
from condorbox.rules import layout
from condorbox.rules.limits import Limits, UserLimit
from entrypoint.settings import user_limits
from tests.support import release
from tests.support.charts import rendered, template
from tests.support.shell import REPO

NODES = ("Deployment", "StatefulSet")
TOKEN = {"name": "t", "projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}}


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
        ({"submit": {"users": ["jane@example.org"]}}, 'has "jane@example.org", which is no account'),
        ({"submit": {"users": ["jo:0"]}}, "which is no account"),
        ({"submit": {"users": ["slotty"]}}, "keep for themselves"),
        ({"submit": {"users": ["jo", "Jo"]}}, "twice"),
        ({"submit": {"users": ["jo:1000", "al:1000"]}}, "twice"),
        ({"submit": {"users": ["jo:1000:62000"]}}, "no gid from 61184"),
        ({"podSecurity": "platform", "submit": {"users": ["jo:1000"]}}, "the cluster assigns the uid"),
        ({"podSecurity": "restricted", "submit": {"users": ["jo,al"]}}, "only one account"),
        ({"workers": {"a": {"resources": {"limits": {"memory": "512m"}}}}}, "m means thousandths"),
        ({"workers": {"a": {"ownerOnly": "jo@example.org"}}}, "not a user's name"),
        ({"workers": {"a": {"autoscaling": {"images": ["lab/*"]}}}}, "needs autoscaling.enabled"),
        ({"workers": {"a": {"autoscaling": {"enabled": True, "images": ["lab/*, x"]}}}}, "images"),
        ({"workers": {"a": {"autoscaling": {"enabled": True, "images": ["*"]}, "volumes": [TOKEN]}}}, "may not get"),
        ({"metrics": {"enabled": True, "port": 9618}}, "one of HTCondor's own"),
        ({"metrics": {"alerts": {"enabled": True}}}, "need metrics.enabled"),
        ({"externalPool": {"host": "tcp://head"}, "existingSecret": "s"}, "not an address"),
        ({"fullnameOverride": "2024"}, "fullnameOverride"),
        ({"limits": {"maxTime": 3600}}, "not a time from a second to a year"),
        ({"limits": {"maxTime": "1h"}, "submit": {"enabled": False}}, "needs this release's own submit node"),
        ({"limits": {"users": {"user1": {"cpu": 1}}}}, "cpu"),
        ({"limits": {"users": {"user1": {"cpus": -1}}}}, "cpus"),
        ({"limits": {"users": {"user1": {"cpus": "500m"}}}}, "cpus"),
        ({"limits": {"users": {"user1": {"gpus": 0.5}}}}, "gpus"),
        *(({"limits": {"users": {"user1": {"weight": w}}}}, "from 0.01 to 100") for w in (0, 101, "much", "NaN")),
        ({"limits": {"users": {"User1": {"cpus": 1}}}}, "not in submit.users"),
        ({"limits": {"users": {"jo@lab": {"cpus": 1}}}}, "not a user's name"),
        (
            {"limits": {"users": {"jo": {"cpus": 1}}}, "externalPool": {"host": "head"}, "existingSecret": "s"},
            "needs this release's own head",
        ),
    ],
)
def test_wrong_values_are_refused(values, cause):
    done = template(values, check=False)
    assert done.returncode and cause in done.stderr


def test_only_init_containers_see_the_password_and_only_the_autoscaler_a_token():
    resources = rendered({"workers": {"default": {"autoscaling": {"enabled": True}}}})
    pods = [r["spec"]["template"]["spec"] for (kind, _), r in resources.items() if kind in NODES]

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


def test_a_restricted_pod_has_its_users_other_groups():
    resources = rendered({"podSecurity": "restricted", "submit": {"users": ["jo:1500:100:3000:3001"]}})
    found = resources["Deployment", "pool-worker-default"]["spec"]["template"]["spec"]["securityContext"]
    assert (found["runAsGroup"], found["fsGroup"], found["supplementalGroups"]) == (100, 100, [3000, 3001])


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
    nodes = {name: r for (kind, name), r in rendered({"workers": groups}).items() if kind in NODES}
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


def pods(resources):
    return {name: r["spec"]["template"] for (kind, name), r in resources.items() if kind in NODES}


def test_what_admins_expect_of_a_chart():
    sidecar, spread = {"name": "more", "image": "x"}, [{"maxSkew": 1, "topologyKey": "zone"}]
    node = {
        "serviceAccountName": "ours",
        "topologySpreadConstraints": spread,
        "envFrom": [{"secretRef": {"name": "s"}}],
    }
    node |= {"podLabels": {"tier": 1}, "initContainers": [sidecar], "extraContainers": [sidecar]}
    node |= {"env": [{"name": "NUM_CPUS", "value": 4}]}
    service = {"type": "LoadBalancer", "loadBalancerSourceRanges": ["10.0.0.0/8"]}
    digests = dict.fromkeys(("head", "submit", "worker", "init"), "sha256:" + "0" * 64)
    values = {"head": node | {"service": service}, "submit": node, "workers": {"default": node}}
    values |= {"fullnameOverride": "lab", "commonLabels": {"team": "x", "app.kubernetes.io/name": "no"}}
    resources = rendered(values | {"image": {"repository": "r", "digests": digests}, "disruption": {"budget": True}})

    assert all(name.startswith("lab-") and r["metadata"]["labels"]["team"] == "x" for (_, name), r in resources.items())
    assert service.items() <= resources["Service", "lab-head"]["spec"].items()
    assert resources["RoleBinding", "lab-autoscaler"]["subjects"][0]["name"] == "ours"
    assert len(pods(resources)) == 3
    for pod in pods(resources).values():
        spec, own = pod["spec"], pod["spec"]["containers"][0]
        assert {"tier": "1", "team": "x", "app.kubernetes.io/name": "condorbox"}.items() <= pod["metadata"][
            "labels"
        ].items()
        assert (spec["serviceAccountName"], spec["topologySpreadConstraints"]) == ("ours", spread)
        assert spec["initContainers"][-1] == spec["containers"][-1] == sidecar
        assert own["envFrom"] == node["envFrom"] and {"name": "NUM_CPUS", "value": "4"} in own["env"]
        assert own["image"].endswith("@" + digests["head"]) and "@" in spec["initContainers"][0]["image"]


def test_under_platform_no_id_is_named():
    group = {"autoscaling": {"enabled": True, "images": ["*"]}}
    text = template({"podSecurity": "platform", "workers": {"default": group}}).stdout
    assert "runAsNonRoot" in text and not any(
        key in text for key in ("runAsUser", "runAsGroup", "fsGroup:", 'fsGroup"')
    )


def test_a_users_image_is_never_root_and_gets_neither_a_key_nor_a_service_account():
    group = {"autoscaling": {"enabled": True, "images": ["*"]}, "serviceAccountName": "cloud"}
    spec = rendered({"workers": {"default": group}})["PodTemplate", "pool-worker-default"]["template"]["spec"]
    assert spec["securityContext"]["runAsNonRoot"] and not spec["automountServiceAccountToken"]
    assert spec["serviceAccountName"] == "default" and spec["initContainers"][1]["args"][0] == "pod-token"
    assert "secret" not in {mount["name"] for mount in spec["containers"][0]["volumeMounts"]}


def test_a_change_of_users_or_of_one_group_replaces_no_other_worker_and_not_the_queue():
    before = pods(rendered({"workers": {"other": {}}}))
    after = pods(
        rendered({"submit": {"users": ["jo", "al"]}, "workers": {"other": {"autoscaling": {"enabled": True}}}})
    )
    assert {name for name in before if before[name] != after[name]} == {"pool-head", "pool-worker-other"}


def test_any_group_has_the_defaults_that_values_yaml_shows():
    shown = yaml.safe_load((REPO / "charts/condorbox/values.yaml").read_text())["workers"]["default"]
    on = {"disruption": {"markBusy": True}}
    groups = [shown | {"replicas": 1}, {}]
    spelt_out, left_out = (rendered(on | {"workers": {"a": group}, "existingSecret": "s"}) for group in groups)
    assert spelt_out == left_out
    assert (
        json.loads(left_out["ConfigMap", "pool-autoscaler"]["data"]["groups.json"])[0]["autoscaling"]
        == shown["autoscaling"]
    )


@pytest.mark.parametrize(("ccb", "broker"), [(True, "cm.example.org"), (False, "none")])
def test_a_token_brings_no_broker_if_that_is_turned_off(ccb, broker):
    values = {"existingSecret": "s", "externalPool": {"host": "cm.example.org", "secretKind": "token", "ccb": ccb}}
    (pod,) = pods(rendered(values, "2024-pool")).values()
    assert {"name": "CCB_ADDRESS", "value": broker} in pod["spec"]["containers"][0]["env"]


def open_ports(values, **where):
    """Those that a pod of another release may reach, or None for all."""
    policies = [r["spec"] for (kind, _), r in rendered(values, **where).items() if kind == "NetworkPolicy"]
    if not policies:
        return None
    ours = {"matchLabels": {"app.kubernetes.io/name": "condorbox", "app.kubernetes.io/instance": "pool"}}
    rules = [rule for policy in policies for rule in policy["ingress"]]
    assert ours in [policy["podSelector"] for policy in policies]
    assert [rule for rule in rules if "ports" not in rule] == [{"from": [{"podSelector": ours}]}]
    return {port["port"] for rule in rules for port in rule.get("ports", ())}


def test_other_pods_reach_only_the_ports_that_ask_for_a_credential_and_the_metrics(tmp_path):
    more = {"metrics": {"enabled": True}, "submit": {"listen": {"enabled": True}}}
    assert (open_ports({}), open_ports(more)) == ({"htcondor"}, {"htcondor", "clients", "metrics"})
    assert [open_ports({"networkPolicy": {"enabled": choice}}) for choice in (True, False)] == [set(), None]

    # With --reuse-values, Helm has only the last release's defaults, where it is false.
    reused = shutil.copytree(REPO / "charts/condorbox", tmp_path / "chart")
    shutil.copy(release.tree(release.LAST) / "charts/condorbox/values.yaml", reused)
    assert open_ports({}, chart=reused) == {"htcondor"}


@pytest.mark.parametrize("folder", layout.RESERVED)
def test_a_share_may_be_beside_a_nodes_own_folder_but_not_in_it(folder):
    def shared_at(path):
        return template({"shared": {"data": {"claim": "c", "mountPath": path}}}, check=False)

    assert f"overlaps the nodes' own {folder}/" in shared_at(f"{folder}/data").stderr
    assert shared_at(f"{folder}-data").returncode == 0


def test_a_template_holds_no_password_and_is_the_same_each_time():
    assert rendered({}) == rendered({}) and "Secret" not in {kind for kind, _ in rendered({})}
    assert {"Job", "Role"}.isdisjoint(kind for kind, name in rendered({"existingSecret": "s"}) if name != "pool-test")


def test_homes_are_for_the_submit_node_and_the_groups_own_workers():
    group = {"autoscaling": {"enabled": True, "images": ["*"]}, "env": [{"name": "https_proxy", "value": "a:b@c"}]}
    resources = rendered({"homes": {"claim": "our-homes"}, "workers": {"default": group}})
    texts = {name: json.dumps(pod) for name, pod in pods(resources).items()}
    texts["users-image"] = json.dumps(resources["PodTemplate", "pool-worker-default"])
    for word in ("our-homes", "SHARED_HOMES"):
        assert {name for name, text in texts.items() if word in text} == {"pool-submit", "pool-worker-default"}
    assert '{"name": "PUBLIC_VARIABLES", "value": "https_proxy"}' in texts["pool-worker-default"]


def test_limits_reach_the_head_and_the_submit_node_as_a_file_and_replace_no_pod(tmp_path):
    def limits(resources):
        (file := tmp_path / "limits.json").write_text(resources["ConfigMap", "pool-limits"]["data"]["limits.json"])
        return user_limits.read(file)

    values = {"submit": {"users": ["ann:1500", "bo", "cy"]}, "disruption": {"markBusy": True}}
    users = {
        "ann": {"cpus": 1000000, "gpus": 0, "weight": "0.5"},
        "bo": {"cpus": None, "gpus": "none", "weight": 2},
        "gone": None,
    }
    before, after = rendered(values), rendered(values | {"limits": {"maxTime": "12h", "users": users}})
    lifted = (rendered({"limits": each}) for each in (None, {"maxTime": None}, {"maxTime": "none"}))
    assert [limits(each) for each in (before, *lifted)] == [Limits()] * 4
    assert limits(after) == Limits(43200, {"ann": UserLimit(1000000, 0, 0.5), "bo": UserLimit(weight=2)})
    assert pods(before) == pods(after)


@pytest.mark.parametrize("text", ["90M", "1 hour 30 mins", ".5d", "1-12:00:00", "8760:00:00", "52w1d"])
def test_the_chart_takes_a_time_that_run_takes(text):
    assert duration(text) and text in template({"limits": {"maxTime": text}}).stdout


@pytest.mark.parametrize("text", ["", "12", "1:30", "0.5s", "8760:00:01", "53w", "5ms", "-1h"])
def test_the_chart_refuses_a_time_that_run_refuses(text):
    with pytest.raises(ValueError, match="Write"):
        duration(text)
    assert "limits.maxTime is" in template({"limits": {"maxTime": text}}, check=False).stderr
