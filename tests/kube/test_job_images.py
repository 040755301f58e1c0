"""Workers that are started on users' own images, which are stand-ins."""

import pytest

from tests.support import bases
from tests.support.desks import Inside
from tests.support.images import SCRATCH
from tests.support.kube import Pod, scaling
from tests.support.nodes import HELD, UNTIL_GO
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.kubernetes

LAB = f"{SCRATCH}lab"
OWN = "condorbox/group=default"


def lab_image(cluster, name, base, *variables):
    recipe = f"FROM {bases.image(base)}\nENV LAB_IMAGE={name} {' '.join(variables)}\nWORKDIR /root\n"
    docker("build", "-q", "-t", f"{LAB}/{name}", "-", input=recipe)
    return cluster.load(f"{LAB}/{name}")


def test_two_users_images_run_from_zero_beside_a_refused_one_and_one_that_cannot_be_pulled(namespace):
    cluster, folder = namespace.cluster, namespace.shared_claim("lab", 1500)
    one, two = lab_image(cluster, "one", "musl"), lab_image(cluster, "two", "centos7")
    broken = lab_image(cluster, "broken", "musl", "NUM_CPUS=plenty")
    values = {
        "submit": {"users": ["alice:1500", "bob"]},
        "shared": {"data": {"claim": "lab", "mountPath": "/lab"}},
        "workers": {"default": scaling(cpu=2, maxReplicas=4, images=[f"{LAB}/*"])},
    }
    namespace.install("pool", values)
    alice, bob = Pod(namespace, "pool-submit-0"), Pod(namespace, "pool-submit-0", user="bob")

    look = "echo $LAB_IMAGE $(id -u); ls /run/secrets /run/secrets/condor /var/run/secrets/kubernetes.io"
    shared = alice.script(f"{UNTIL_GO}; {look}; :", f"container_image = docker://{one}").wait_for_start()
    respelt = alice.script("hostname", f"docker_image = {one}:latest")
    bobs = bob.submit(f"container_image = docker://{two}\nexecutable = /usr/bin/getconf\narguments = GNU_LIBC_VERSION")
    bobs_on_hers = bob.script("hostname", f"container_image = docker://{one}")
    refused = alice.script("true", "container_image = docker://localhost/elsewhere/tool:v1")
    unpulled = alice.script("true", f"container_image = docker://{LAB}/typo", queue="queue 5")
    assert bobs.output() == "glibc 2.17"
    hers = Pod(namespace, respelt.output())
    assert bobs_on_hers.output() != hers.name
    assert "The image localhost/elsewhere/tool:v1 is not allowed. The workers have: " in refused.hold_reason()
    assert f"Workers are started on: {LAB}/*." in alice.doctor(refused.id)
    unpulled.wait_for_status(*"55555")
    assert f"the image {LAB}/typo:latest cannot be pulled" in alice.doctor(unpulled.id)
    assert "no worker starts on the image" in (reason := bob.script("true", f"docker_image = {broken}").hold_reason())
    assert "NUM_CPUS='plenty'" in reason

    # From a shared folder a job runs as its owner, whose ids the pod has.
    alice.as_user(f"cd /lab; condor_submit docker_image={one} executable=/bin/touch arguments=made log=log -queue 1")
    alice.as_user("condor_wait -wait 120 /lab/log")
    assert cluster.run("stat", "-c", "%u", f"{folder}/made").stdout == "1500\n"

    # A change to the group lets her job end, however long that takes, and her next gets a new pod.
    values["workers"]["default"] |= {"drainSeconds": 1}
    namespace.install("pool", values)
    closed = f"condor_status slot1@{hers.name} -af:r Requirements"
    wait_for("its retirement", lambda: alice.sh(closed, check=False) == "false")
    assert alice.script("hostname", f"docker_image = {one}").output() != hers.name
    hers.sh("touch /tmp/go")
    seen = [hers.name, "one", "1500", "/run/secrets:", "condor", "/run/secrets/condor:", "daemon.tokens"]
    assert shared.output().split() == seen and shared.hosts() == [hers.name]
    wait_for("a pool at zero", lambda: not namespace.pods(OWN), 180, pause=2)
    assert namespace.kubectl("get", "events", "--field-selector=reason=Pulling").count("/typo") == 1

    asked = {"delete pod/pool-worker-default-3": "yes", "delete pod/pool-submit-0": "no", "get secrets": "no"}
    asked |= {"create pods --subresource=exec": "no", "patch deployment/pool-worker-default": "no"}
    assert {question: namespace.autoscaler_may(question) for question in asked} == asked


def test_a_job_that_gets_its_container_killed_is_held_and_its_neighbour_finishes(namespace):
    """This cluster has cgroup v1, so the job kills every process itself, as the kubelet's memory.oom.group would."""
    image = f"docker_image = {lab_image(namespace.cluster, 'one', 'musl')}"
    namespace.install("pool", {"workers": {"default": scaling(cpu=2, maxReplicas=1, images=[f"{LAB}/*"])}})
    submit = Pod(namespace, "pool-submit-0")
    neighbour = submit.script("sleep 30; echo done", image).wait_for_start()
    killer = submit.script("sleep 3; kill -9 -1; sleep 300", image)
    killer.wait_for_status(HELD, timeout=600)
    assert "keeps taking its worker down" in killer.hold_reason() and len(killer.hosts()) <= 5
    assert neighbour.output() == "done" and neighbour.history("NumHolds ?: 0") == ["0"]


def test_the_job_commands_work_on_the_chart_and_start_a_worker_on_an_image(namespace):
    one = lab_image(namespace.cluster, "one", "musl")
    namespace.install("pool", {"workers": {"default": scaling(cpu=2, maxReplicas=2, images=[f"{LAB}/*"])}})
    desk = Inside(Pod(namespace, "pool-submit-0"))
    desk.sh("echo brought >input")
    script = f"echo $LAB_IMAGE $TOLD $(cat input); hostname; {UNTIL_GO} >result"
    with desk.start("run", "--image", one, "--env=TOLD=told", "sh", "-c", script) as process:
        assert process.stdout.readline() == b"one told brought\n"
        Pod(namespace, worker := process.stdout.readline().decode().strip()).sh("touch /tmp/go")
        assert process.wait() == 0
    assert desk.sh("cat result") == worker
    assert "3 succeeded" in desk("wait", desk.submit("--array=1-3", "true")).stdout
    assert "asks for the image" in desk("run", "--image", "localhost/elsewhere/tool", "true", status=125).stderr
    assert "--cpus 3 is more than any worker has" in desk("submit", "--cpus", "3", "true", status=1).stderr


def test_one_users_long_queue_does_not_keep_a_full_group_from_another(namespace):
    one, two = (lab_image(namespace.cluster, name, "musl") for name in ("one", "two"))
    group = scaling(maxReplicas=2, idleSeconds=600, images=[f"{LAB}/*"])
    namespace.install("pool", {"submit": {"users": ["alice", "bob"]}, "workers": {"default": group}})
    alice, bob = Pod(namespace, "pool-submit-0"), Pod(namespace, "pool-submit-0", user="bob")
    many = alice.script("sleep 3", f"docker_image = {one}", queue="queue 2500")
    wait_for("a full group", lambda: len(set(many.hosts())) == 2)
    assert bob.script("echo $LAB_IMAGE", f"docker_image = {two}").output() == "two"
    assert set(many.history("NumJobStarts")) == {"1"}
    # Nor does a worker that is idle keep a job with no image waiting.
    many.remove()
    assert bob.script("hostname").output().startswith("pool-worker-default-")
    namespace.helm("uninstall", "pool")
    wait_for("its pods to go with it", lambda: not namespace.pods(OWN))
