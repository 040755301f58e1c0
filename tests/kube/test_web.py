"""The pages and the API of the chart, called from the cluster's node."""

import base64
import hashlib
import json
import re
import secrets
import ssl
import sys
from pathlib import Path

import jwt
import pytest
import yaml

from tests.support import bases
from tests.support.kube import Pod
from tests.support.servers import certificate
from tests.support.shell import REPO, conda, docker, run, wait_for

pytestmark = pytest.mark.kubernetes
PEOPLE = {"submit": {"users": ["ann", "bob"]}, "workers": {"default": {"replicas": 1}}}
NODE_PORT = "https://10.244.0.1:30443"  # the cluster has a network of its own, with this one node
CALL = """
import json, sys, urllib3
url, headers, body, fingerprint = json.load(sys.stdin)
client = urllib3.PoolManager(cert_reqs="CERT_NONE", assert_fingerprint=fingerprint, retries=False, timeout=100)
try:
    answer = client.request("GET" if body is None else "POST", url, headers=headers, json=body)
    print(json.dumps([answer.status, answer.data.decode()]))
except urllib3.exceptions.HTTPError as error:
    print(json.dumps([None, str(error)]))
"""
RUN_A_CELL = """
import sys
from tests.support import notebooks, web
url, token, code = sys.stdin.read().splitlines()
api = web.Api(url, token)
print(notebooks.Kernel(notebooks.Guest(notebooks.link(api, notebooks.start(api)))).run(code))
"""


def on_the_node(cluster, script, text):
    """Run Python in the network of the cluster's node."""
    inside = ("nsenter", "--net", "--target", docker("inspect", "-f", "{{.State.Pid}}", cluster.container))
    return run(*inside, sys.executable, "-c", script, input=text, cwd=REPO).stdout


def call(cluster, url, headers, body=None, fingerprint=None):
    """Return the status and the text."""
    return tuple(json.loads(on_the_node(cluster, CALL, json.dumps([url, headers, body, fingerprint]))))


def user_in(answer):
    return answer[0] == 200 and json.loads(answer[1])["user"]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_token_runs_a_job_over_tls_and_outlives_the_pod_and_a_real_certificate_takes_over(namespace, tmp_path):
    web = {"enabled": True, "service": {"type": "NodePort", "nodePort": 30443}}
    notes, cluster = namespace.install("pool", PEOPLE | {"web": web}), namespace.cluster
    link, token = (cluster.run("sh", "-c", line).stdout.strip() for line in re.findall(r"kubectl .* ann$", notes, re.M))
    pinned = jwt.decode(token, options={"verify_signature": False})["certificate"]

    def api(path, body=None, secret=token, fingerprint=pinned):
        return call(cluster, f"{NODE_PORT}/api/v1/{path}", bearer(secret), body, fingerprint)

    assert wait_for("the node port", lambda: user_in(api("me"))) == "ann" and api("me", secret="wrong")[0] == 401
    assert "Fingerprints did not match" in api("me", fingerprint="0" * 64)[1]
    assert call(cluster, NODE_PORT.replace("30443", "30444"), {}, fingerprint=pinned)[0]
    code = link.removeprefix("/#sign-in=")
    assert [api("session", {}, code)[0] for _ in "12"] == [200, 401]
    job = json.loads(api("jobs", {"command": ["echo", "from the cluster"]})[1])["id"]
    api(f"jobs/{job}/events")
    assert api(f"jobs/{job}/output") == (200, "from the cluster\n")

    namespace.kubectl("delete", "pod", "pool-submit-0")
    wait_for("the next pod", lambda: api(f"jobs/{job}/output") == (200, "from the cluster\n"), 180)

    def put_a_certificate():
        chain, key = (Path(file).read_text() for file in certificate(tmp_path, "pool.example.org").values())
        namespace.secret("tls", **{"tls.crt": chain, "tls.key": key})
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(chain)).hexdigest()

    real = put_a_certificate()
    namespace.install("pool", {"web": {"tlsSecret": "tls"}}, flags=["--reuse-values"])
    assert wait_for("the real certificate", lambda: user_in(api("me", fingerprint=real)), 180) == "ann"
    submit, read_the_key = Pod(namespace, "pool-submit-0").wait_until_ready(), "cat /etc/condorbox-web/tls/tls.key"
    assert "PRIVATE KEY" in submit.sh(read_the_key) and not submit.as_user(read_the_key, check=False)

    renewed, before = put_a_certificate(), submit.inspect()["status"]["containerStatuses"]
    namespace.kubectl("annotate", "pod", submit.name, "refresh=now")
    assert wait_for("the renewed certificate", lambda: user_in(api("me", fingerprint=renewed)), 180) == "ann"
    assert submit.inspect()["status"]["containerStatuses"][0]["containerID"] == before[0]["containerID"]


def test_a_notebook_runs_on_a_worker_of_any_image_and_saves_to_the_home(namespace):
    cluster = namespace.cluster
    cluster.run("chmod", "777", namespace.shared_claim("homes", 0))
    values = {"web": {"enabled": True, "service": {"type": "NodePort", "nodePort": 30445}}, "homes": {"claim": "homes"}}
    values["workers"] = {"default": {"replicas": 1, "image": cluster.load(bases.image("jupyter"))}}
    namespace.install("pool", PEOPLE | values)
    submit, url = Pod(namespace, "pool-submit-0", "ann"), NODE_PORT.replace("30443", "30445")
    token = submit.sh("condorbox-node token ann")
    wait_for("the node port", lambda: user_in(call(cluster, f"{url}/api/v1/me", bearer(token))))
    code = "import pathlib; print(pathlib.Path('saved').write_text('42'))"
    assert on_the_node(cluster, RUN_A_CELL, f"{url}\n{token}\n{code}") == "2\n"
    assert submit.as_user("cat ~/saved") == "42"


def start_oauth2_proxy(namespace, config):
    """It signs ann and eve in with a password, so it never calls its identity provider. Return its address."""
    cluster, folder = namespace.cluster, namespace.shared_claim("proxy", 0)
    docker("cp", conda("oauth2-proxy", "oauth2-proxy") / "bin/oauth2-proxy", f"{cluster.container}:{folder}")
    provider = {"id": "unused", "provider": "github", "clientID": "unused", "clientSecret": "unused"}
    config |= {"server": {"bindAddress": ":4180"}, "providers": [provider]}
    digest = base64.b64encode(hashlib.sha1(b"password").digest()).decode()
    for name, text in {
        "config": yaml.safe_dump(config),
        "users": f"ann:{{SHA}}{digest}\neve:{{SHA}}{digest}\n",
    }.items():
        cluster.run("tee", f"{folder}/{name}", input=text)
    options = ["--alpha-config=config", "--htpasswd-file=users", "--email-domain=*", "--skip-auth-route=^/api/"]
    container = {"name": "proxy", "image": cluster.load(bases.image("debian12")), "workingDir": "/proxy"}
    container["command"] = ["./oauth2-proxy", *options, f"--cookie-secret={secrets.token_hex(16)}"]
    container["env"] = [
        {"name": "PROXY_SECRET", "valueFrom": {"secretKeyRef": {"name": "pool-proxy", "key": "secret"}}}
    ]
    container["volumeMounts"] = [{"name": "files", "mountPath": "/proxy"}]
    container["readinessProbe"] = {"tcpSocket": {"port": 4180}, "periodSeconds": 1}
    volumes = [{"name": "files", "persistentVolumeClaim": {"claimName": "proxy"}}]
    namespace.create("Pod", "proxy", spec={"containers": [container], "volumes": volumes})
    namespace.kubectl("wait", "pod/proxy", "--for=condition=Ready", "--timeout=90s")
    return namespace.get("pod", "proxy")["status"]["podIP"]


def test_the_documented_proxy_vouches_for_a_user_and_nobody_else_can(namespace):
    section = (REPO / "docs/kubernetes/web.md").read_text().partition("## Sign in through a proxy")[2]
    values, config = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", section, re.DOTALL)[:2])
    namespace.secret("pool-proxy", secret=(secret := secrets.token_hex(32)))
    # There is no controller for it, but the API server checks it.
    values["web"]["ingress"] = {"enabled": True, "host": "pool.example.org", "notebookHost": "notebooks.example.org"}
    namespace.install("pool", values | PEOPLE | {"workers": {"default": None}})
    submit, direct = Pod(namespace, "pool-submit-0"), namespace.get("service/pool-web")["spec"]["clusterIP"] + ":8080"
    proxy = f"{start_oauth2_proxy(namespace, config)}:4180"

    def me(at, headers):
        return call(namespace.cluster, f"http://{at}/api/v1/me", {"Host": "pool.example.org"} | headers)

    def password(user):
        return {"Authorization": f"Basic {base64.b64encode(f'{user}:password'.encode()).decode()}"}

    as_bob = {"X-Forwarded-User": "bob"}
    assert user_in(me(proxy, password("ann"))) == user_in(me(proxy, password("ann") | as_bob)) == "ann"
    assert me(proxy, as_bob)[0] == me(proxy, {})[0] == 401
    assert "has no account in this pool" in me(proxy, password("eve"))[1]
    assert user_in(me(proxy, bearer(submit.sh("condorbox-node token bob")))) == "bob"

    assert user_in(me(direct, as_bob | {"X-Proxy-Secret": secret})) == "bob"
    assert me(direct, as_bob)[0] == me(direct, as_bob | {"X-Proxy-Secret": secret[::-1]})[0] == 401
    read_the_secret = "cat /etc/condorbox-web/proxy/secret"
    assert submit.sh(read_the_secret) == secret and not submit.as_user(read_the_secret, check=False)
    assert submit.sh("condorbox-node sign-in ann").startswith("https://pool.example.org/#sign-in=")
