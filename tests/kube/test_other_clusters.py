"""Quotas, assigned uids, old CAs, and groups that cannot grow."""

import pytest

from tests.support.images import TAG
from tests.support.kube import Pod, scaling
from tests.support.shell import debian_program, run, wait_for

pytestmark = pytest.mark.kubernetes

LIMITS = {"resources": {"limits": {"cpu": 1, "memory": "512Mi"}}}
LIST_PODS = """
import pathlib, sys
from entrypoint.kube import api
print(len(api.Cluster(pathlib.Path(sys.argv[1])).pods("app.kubernetes.io/component=head")))
"""
STRICTLY = """
import socket, ssl, sys
call = socket.create_connection(("10.96.0.1", 443))
ssl.create_default_context(cafile=sys.argv[1]).wrap_socket(call, server_hostname="10.96.0.1")
"""


def test_other_groups_take_the_work_of_those_that_cannot_grow(namespace):
    namespace.create("ResourceQuota", "lab", spec={"hard": {"limits.cpu": "40", "limits.memory": "40Gi"}})
    workers = {
        "default": {"replicas": 1, "nodeSelector": {"disk": "none"}},
        "broken": scaling(memory="512Mi") | {"image": "localhost/no-such/image:v1"},
        "healthy": scaling(),
        "huge": scaling(cpu=64),
    }
    values = {"head": LIMITS, "submit": LIMITS, "metrics": {"enabled": True}, "workers": workers}
    namespace.install("pool", values, wait=False)
    submit = Pod(namespace, "pool-submit-0").wait_until_ready()
    # No pod of a group at zero has had a node.
    wait_for("groups at zero", lambda: len(namespace.workers()) == 1)
    assert "pool-worker-" not in namespace.kubectl("get", "events", "--field-selector=reason=Scheduled")

    large = submit.script("true", "request_cpus = 50")
    assert submit.script("hostname").output().startswith("pool-worker-healthy-")
    submit.diagnosis("worker group broken cannot grow: the image localhost/no-such/image:v1 cannot be pulled")
    submit.diagnosis("worker group default cannot grow: no node has room for its pod: .*selector")
    assert "waits for worker group huge, which cannot grow" in (said := submit.doctor(large.id))
    assert "exceeded quota: lab" in said and "Request less" not in submit.doctor()

    page = submit.sh("wget -qO- http://pool-metrics:9119/metrics")
    assert 'stalled{group="huge"} 1' in page and 'stalled{group="healthy"} 0' in page
    run(debian_program("prometheus", "promtool"), "check", "metrics", input=f"{page}\n")
    large.remove()
    wait_for("it to stop asking", lambda: namespace.get("deployment", "pool-worker-huge")["spec"]["replicas"] == 0)


def test_a_subchart_under_an_assigned_uid_and_an_old_ca(namespace):
    """The test stands in for the platform, and assigns ids as OpenShift does."""
    cluster, ids = namespace.cluster, {"runAsUser": 1000710000, "runAsGroup": 0, "fsGroup": 1000710000}
    parent = (
        "apiVersion: v2\nname: parent\nversion: 1.0.0\ndependencies: [{name: condorbox, condition: condorbox.enabled}]"
    )
    script = "mkdir -p /mnt/parent/charts; cp -r charts/condorbox /mnt/parent/charts; cat >/mnt/parent/Chart.yaml"
    cluster.run("sh", "-ec", script, input=parent)
    assigned = {"podSecurityContext": ids}
    image = cluster.ours[0]  # any that no group names
    group = assigned | scaling(images=[image])
    values = {"podSecurity": "platform", "head": assigned, "submit": assigned, "workers": {"default": group}}
    namespace.enforce("restricted")
    ours = values | {"enabled": True, "image": cluster.retagged(TAG)}
    namespace.install("2024-pool", {"condorbox": ours}, chart="/mnt/parent")
    submit = Pod(namespace, "pool-2024-pool-submit-0")
    jobs = [submit.script("id -u", description) for description in ("", f"docker_image = {image}")]
    assert [job.output() for job in jobs] == ["1000710000"] * 2

    def python(code, authority):
        command = ("/opt/htcondor/libexec/python3", "-I", "-B", "-c", code, authority)
        where = ("-n", namespace.name, "deployment/pool-2024-pool-head", "-c", "autoscaler")
        done = cluster.run("kubectl", "exec", *where, "--", *command, check=False)
        return done.stdout + done.stderr

    its_own = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt"
    assert "CA cert does not include key usage" in python(STRICTLY, its_own)
    assert python(LIST_PODS, its_own) == "1\n"
    assert "CERTIFICATE_VERIFY_FAILED" in python(LIST_PODS, "/opt/htcondor/ca.pem")
