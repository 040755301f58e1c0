"""The chart on a real cluster."""

import base64
import re

import pytest

from tests.support import bases, outsiders, science
from tests.support.kube import Pod
from tests.support.nodes import RUNNING, UNTIL_GO
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.kubernetes


def component(namespace, name, release="pool"):
    return namespace.pods(f"app.kubernetes.io/instance={release},app.kubernetes.io/component={name}")


def password(namespace, release="pool"):
    return base64.b64decode(namespace.get("secret", f"{release}-password")["data"]["poolpasswd"]).decode()


def assert_helm_test_passes(namespace):
    namespace.helm("test", "pool", "--timeout=5m")
    said = Pod(namespace, "pool-test").logs()
    assert "hello from a batch job" in said
    assert len(set(re.findall(r"of a parallel job on (\S+)", said))) == 2


def test_the_default_pool_loses_no_job(namespace):
    notes = namespace.install("pool")
    assert_helm_test_passes(namespace)
    submit, secret = Pod(namespace, "pool-submit-0"), password(namespace)
    assert f"exec -it {submit.name} -- /opt/htcondor/bin/condorbox-node shell" in notes
    steps = "\n".join(re.findall(r"^  (condorbox run .*)", notes, re.MULTILINE))
    assert submit.as_user(steps).splitlines()[-1].startswith("pool-worker-default-")
    workers = component(namespace, "worker")
    for pod in (submit, *workers):
        assert pod.sh(f"ls /run/secrets; grep -l {secret} $(find /run /var/lib -type f) || true") == "condor"

    jobs = submit.script(UNTIL_GO, "output = out.$(Process)", queue="queue 2").wait_for_start(2)
    namespace.kubectl("delete", "pod", component(namespace, "head")[0].name)
    namespace.kubectl("delete", "pod", submit.name)
    namespace.install("pool", {"head": {"config": "Upgraded = true"}, "submit": {"config": "Upgraded = true"}})
    assert submit.wait_until_ready().sh("condor_config_val Upgraded") == "true"
    assert password(namespace) == secret
    jobs.wait_for_status(RUNNING, RUNNING)
    for pod in workers:
        assert pod.inspect()["status"]["containerStatuses"][0]["restartCount"] == 0
        pod.sh("touch /tmp/go")
    assert sorted(jobs.output("out.*").split()) == sorted(pod.name for pod in workers)
    assert jobs.read("log").count("executing on host") == 2


def test_a_users_own_pod_submits_through_the_service_or_a_forwarded_port(namespace):
    values = {"submit": {"users": ["alice:1500"], "listen": {"enabled": True}}, "workers": {"default": {"replicas": 1}}}
    notes, cluster = namespace.install("pool", values | {"networkPolicy": {"enabled": True}}), namespace.cluster
    steps = re.search(r"  mkdir -p client.*", notes, re.DOTALL)[0]
    cluster.run("sh", "-ec", f"cd $(mktemp -d); {steps.strip()}; tar -cf /mnt/client.tar client")
    image = cluster.load(bases.image("debian12"))
    docker("cp", outsiders.bindings(), f"{cluster.container}:/mnt/bindings")
    cluster.run("tar", "-rf", "/mnt/client.tar", "-C", "/mnt", "bindings")

    def example(pod, *options, variables=()):
        namespace.kubectl("run", pod, f"--image={image}", *options, "--", "sleep", "999")
        namespace.kubectl("wait", f"pod/{pod}", "--for=condition=Ready")
        namespace.kubectl("cp", "/mnt/client.tar", f"{pod}:/tmp/client.tar")
        own = ("env", "-C", "/tmp", "PYTHONPATH=bindings", "CONDOR_CONFIG=/tmp/client/condor_config", *variables)
        Pod(namespace, pod).run(*own, "tar", "-xf", "client.tar", check=True)
        return Pod(namespace, pod).run(*own, "python3", "-c", outsiders.EXAMPLE, check=True).stdout.strip()

    assert example("notebook") == outsiders.COUNTED.format("alice")
    # This pod stands for a laptop, on the network where kubectl runs.
    namespace.enforce("privileged")
    forward = f"kubectl -n {namespace.name} port-forward service/pool-clients 19618:9618 >/tmp/forwarded"
    docker("exec", "-d", cluster.container, "sh", "-c", forward)
    wait_for("the port", lambda: "Forwarding" in cluster.run("cat", "/tmp/forwarded", check=False).stdout)
    on_the_host = '--overrides={"spec": {"hostNetwork": true, "nodeName": "node"}}'
    there = ["_CONDOR_SCHEDD_HOST=127.0.0.1:19618"]
    assert example("laptop", on_the_host, variables=there) == outsiders.COUNTED.format("alice")


def test_a_restricted_pool_stays_apart_from_its_neighbour_and_takes_guests(namespace):
    namespace.enforce("restricted")
    common = {"podSecurity": "restricted", "networkPolicy": {"enabled": True}}
    # Its guests need HTCondor's port, which only the default policy leaves open.
    namespace.install("other", {"podSecurity": "restricted", "workers": {"default": {"replicas": 1}}}, wait=False)
    injected = {"default": {"replicas": 2, "image": namespace.cluster.load(bases.image("centos7"))}}
    namespace.install("pool", common | {"workers": injected})
    assert_helm_test_passes(namespace)
    submit, other = Pod(namespace, "pool-submit-0"), Pod(namespace, "other-submit-0").wait_until_ready()
    assert submit.workers() == sorted(pod.name for pod in component(namespace, "worker"))
    assert other.script("hostname").output().startswith("other-worker-default-")
    assert password(namespace) != password(namespace, "other")

    # A release of workers alone, for one user's jobs, which leaves when it has nothing to do.
    job = other.script("hostname", 'requirements = WorkerGroup == "guests"')
    guests = {"default": None, "guests": {"ownerOnly": "user1", "leaveAfterIdleSeconds": 10}}
    outside = {"existingSecret": "other-password", "externalPool": {"host": "other-head", "secretKind": "password"}}
    namespace.install("visit", common | outside | {"workers": guests}, wait=False)
    assert job.output().startswith("visit-worker-guests-")
    namespace.kubectl("wait", "job/visit-worker-guests-1", "--for=condition=Complete", "--timeout=2m")


@pytest.mark.parametrize("security", ["baseline", "restricted"])
def test_a_shared_claim_and_a_group_that_grows_from_zero(namespace, security):
    namespace.enforce(security)
    folder = namespace.shared_claim("lab", 1500)
    values = {
        "podSecurity": security,
        "submit": {"users": ["alice:1500"], "persistence": {"enabled": False}},
        "shared": {"data": {"claim": "lab", "mountPath": "/lab data"}},
        "workers": {"default": {"autoscaling": {"enabled": True, "idleSeconds": 5}}},
    }
    namespace.install("pool", values)
    wait_for("a pool at zero", lambda: not component(namespace, "worker"), 240, pause=2)
    job = "condor_submit executable=/bin/touch arguments=made log=log -queue 1; condor_wait -wait 180 log"
    Pod(namespace, "pool-submit-0").as_user(f"cd '/lab data'; {job}")
    found = namespace.cluster.run("stat", "-c", "%u %g %a", folder, f"{folder}/made").stdout
    assert found.splitlines() == ["1500 1500 750", "1500 1500 644"]


def test_the_job_of_a_pod_that_is_gone_runs_again(namespace):
    namespace.install("pool", {"workers": {"default": {"replicas": 1}}})
    job = Pod(namespace, "pool-submit-0").script(UNTIL_GO).wait_for_start()
    (doomed,) = component(namespace, "worker")
    doomed.freeze_supervisor()  # so that it can leave no word
    namespace.kubectl("delete", "pod", doomed.name, "--grace-period=1")
    (successor,) = component(namespace, "worker")
    successor.wait_until_ready().sh("touch /tmp/go")
    assert job.output(timeout=120) == successor.name  # far sooner than its lease
    assert f"the pod of {doomed.name} has gone" in component(namespace, "head")[0].logs()


def test_rotation_under_running_jobs(namespace):
    values = {"workers": {"default": {"replicas": 1, "drainSeconds": 2}}}
    namespace.install("pool", values)
    old, new = password(namespace), "the second password of this pool"
    submit = Pod(namespace, "pool-submit-0")
    jobs = submit.script("sleep 8; echo $1", "arguments = $(Process)\noutput = out.$(Process)", queue="queue 6")

    for keys in ({"poolpasswd": new, "poolpasswd.old": old}, {"poolpasswd": new}):
        namespace.secret("pool-password", **keys)
        for part in ("head", "submit", "worker"):
            pods = f"app.kubernetes.io/instance=pool,app.kubernetes.io/component={part}"
            namespace.kubectl("rollout", "restart", "deployment,statefulset", "-l", pods)
            namespace.kubectl("rollout", "status", "deployment,statefulset", "-l", pods, "--timeout=3m")
    namespace.install("pool", values)
    assert password(namespace) == new
    submit.wait_until_ready()
    assert jobs.output("out.*").split() == list("012345")

    namespace.secret("stale", poolpasswd=old)
    outside = {"existingSecret": "stale", "externalPool": {"host": "pool-head", "secretKind": "password"}}
    namespace.install("stale", values | outside, wait=False)
    (stale,) = wait_for("its pod", lambda: component(namespace, "worker", "stale"))
    wait_for("the refusal", lambda: "password mismatch" in stale.logs())
    assert stale.name not in submit.workers()


@pytest.mark.timeout(1200)
def test_lammps_and_dask(namespace):
    science_image = namespace.cluster.load(bases.image("openmpi5"))
    resources = {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"cpu": 2, "memory": "2Gi"}}
    workers = {"default": {"replicas": 2, "image": science_image, "resources": resources}}
    namespace.install("pool", {"submit": {"image": science_image}, "workers": workers})
    submit = Pod(namespace, "pool-submit-0")
    science.assert_dask_example_works(submit)
    science.assert_lammps_agrees(submit)
