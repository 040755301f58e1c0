"""What the chart renders and refuses for the pages."""

import shutil

import pytest
import yaml

from tests.support.charts import rendered, template
from tests.support.shell import REPO

INGRESS = {"enabled": True, "host": "pool.example.org", "notebookHost": "notebooks.example.org"}
PROXY = {"enabled": True, "existingSecret": "proxy"}
URLS = {"url": "https://pool.example.org", "notebookUrl": "https://notebooks.example.org"}


def with_web(**web):
    return {"web": {"enabled": True} | web}


def pod(resources):
    return resources["StatefulSet", "pool-submit"]["spec"]["template"]["spec"]


def settings(resources):
    variables = pod(resources)["containers"][0]["env"]
    return {each["name"]: each["value"] for each in variables if each["name"].startswith("WEB_")}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (with_web(ingres={}), "ingres"),
        (with_web() | {"podSecurity": "restricted"}, "needs podSecurity: baseline"),
        (with_web() | {"submit": {"enabled": False}}, "needs this release's own submit node"),
        (with_web(service={"type": "NodePort"}), "two ports in a row"),
        (with_web(service={"nodePort": 30443}), "needs web.service.type"),
        (with_web(ingress=INGRESS, service={"type": "LoadBalancer"}), "in the clear"),
        (with_web(trustedProxy=PROXY, service={"type": "NodePort", "nodePort": 30443}, **URLS), "in the clear"),
        (with_web(url="http://pool.example.org"), "needs https"),
        (with_web(url="https://example.org/pool"), "no path"),
        (with_web(ingress=INGRESS | {"notebookHost": ""}), "web.ingress.notebookHost is"),
        (with_web(ingress=INGRESS | {"host": "https://pool.example.org"}), "with no https://"),
        (with_web(ingress=INGRESS | {"notebookHost": "Pool.example.org"}), "a visitor's session"),
        (with_web(url="https://a.example.org/", notebookUrl="https://a.example.org:443"), "a visitor's session"),
        (with_web(trustedProxy={"enabled": True}, **URLS), "needs existingSecret"),
        (with_web(url=URLS["url"]), "Set web.url and web.notebookUrl"),
        (with_web(service={"type": "LoadBalancer"}, **URLS), "in the clear"),
        (with_web(trustedProxy=PROXY), "Set web.url and web.notebookUrl"),
        (with_web(trustedProxy=PROXY | {"userHeader": "X-User: a"}, **URLS), "userHeader"),
    ],
)
def test_wrong_values_are_refused(values, cause):
    done = template(values, check=False)
    assert done.returncode and cause in done.stderr


def test_the_pages_are_off_until_enabled_and_then_change_only_the_submit_node():
    before, after = rendered({"existingSecret": "s"}), rendered(with_web() | {"existingSecret": "s"})
    assert settings(before) == {} and settings(after) == {"WEB_PORT": "9621", "WEB_TLS": "yes"}
    changed = {key for key in after if after[key] != before.get(key)}
    assert changed == {("StatefulSet", "pool-submit"), ("Service", "pool-web"), ("NetworkPolicy", "pool-web")}
    assert after["NetworkPolicy", "pool-web"]["spec"]["ingress"] == [
        {"ports": [{"port": "web"}, {"port": "notebooks"}]}
    ]


def test_notebooks_have_the_next_port_everywhere():
    resources = rendered(with_web(service={"type": "NodePort", "nodePort": 30443}))
    inside = {each["name"]: each["containerPort"] for each in pod(resources)["containers"][0]["ports"]}
    ports = resources["Service", "pool-web"]["spec"]["ports"]
    found = [(each["nodePort"], each["port"], inside[each["targetPort"]]) for each in ports]
    assert found == [(30443, 8443, 9621), (30444, 8444, 9622)]


def test_an_ingress_has_tls_for_both_hosts_and_tells_the_node_where_users_come_from():
    limit = "nginx.ingress.kubernetes.io/proxy-body-size"
    given = INGRESS | {"host": " Pool.example.org", "tlsSecret": "t", "className": "c", "annotations": {limit: 5}}
    resources = rendered(with_web(ingress=given))
    ingress = resources["Ingress", "pool-web"]
    spec = ingress["spec"]
    assert spec["tls"] == [{"hosts": ["pool.example.org", "notebooks.example.org"], "secretName": "t"}]
    assert {each["host"]: each["http"]["paths"][0]["backend"]["service"] for each in spec["rules"]} == {
        "pool.example.org": {"name": "pool-web", "port": {"name": "web"}},
        "notebooks.example.org": {"name": "pool-web", "port": {"name": "notebooks"}},
    }
    assert (spec["ingressClassName"], ingress["metadata"]["annotations"][limit]) == ("c", "5")
    expected = {"WEB_PORT": "9621", "WEB_TLS": "no", "WEB_URL": URLS["url"], "WEB_NOTEBOOK_URL": URLS["notebookUrl"]}
    assert settings(resources) == expected


def test_with_a_certificate_the_pod_keeps_tls_behind_a_proxy_and_only_its_root_has_the_secrets():
    resources = rendered(with_web(tlsSecret="tls", trustedProxy=PROXY, service={"type": "LoadBalancer"}, **URLS))
    found, spec = settings(resources), pod(resources)
    secrets = {each["name"]: each["secret"] for each in spec["volumes"] if "secret" in each}
    folders = {each["mountPath"]: secrets.get(each["name"]) for each in spec["containers"][0]["volumeMounts"]}
    mounted = {name: folders[path.rpartition("/")[0]] for name, path in found.items() if name.endswith("_FILE")}
    assert {name: (secret["secretName"], secret["defaultMode"]) for name, secret in mounted.items()} == {
        "WEB_CERTIFICATE_FILE": ("tls", 0o400),
        "WEB_KEY_FILE": ("tls", 0o400),
        "WEB_PROXY_SECRET_FILE": ("proxy", 0o400),
    }
    assert found["WEB_TLS"] == "yes"
    assert [key for key, each in resources.items() if "condorbox-web" in str(each)] == [("StatefulSet", "pool-submit")]


@pytest.mark.parametrize("values", [{}, with_web(), with_web(ingress=INGRESS, trustedProxy=PROXY)])
def test_an_upgrade_that_reuses_values_with_no_web_gives_the_same_objects(values, tmp_path):
    reused = shutil.copytree(REPO / "charts/condorbox", tmp_path / "chart")
    defaults = yaml.safe_load((reused / "values.yaml").read_text())
    del defaults["web"]
    (reused / "values.yaml").write_text(yaml.safe_dump(defaults))
    assert rendered(values | {"existingSecret": "s"}, chart=reused) == rendered(values | {"existingSecret": "s"})
