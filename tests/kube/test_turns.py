"""Fair turns and limits on the chart. The benchmark times the second user's wait."""

import re

import pytest

from tests.support import bases
from tests.support.kube import Pod, scaling
from tests.support.nodes import IDLE, RUNNING, UNTIL_GO
from tests.support.shell import wait_for

pytestmark = pytest.mark.kubernetes

NODES = "app.kubernetes.io/component in (head, submit)"


def desks(namespace, values, *names):
    notes = namespace.install("pool", values | {"submit": {"users": list(names)}})
    assert "head.persistence" in notes
    return [Pod(namespace, "pool-submit-0", user=name) for name in names]


def test_a_second_user_gets_in_behind_a_long_queue_on_either_image_and_no_job_is_stopped(namespace):
    theirs = namespace.cluster.load(bases.image("centos7"))
    group = scaling(maxReplicas=2, idleSeconds=600, images=[theirs, "localhost/typo"])
    alice, bob, carol = desks(namespace, {"workers": {"default": group}}, "alice", "bob", "carol")
    many = alice.script("sleep 5", queue="queue 300")
    wait_for("a full group", lambda: len(set(many.hosts())) == 2)

    assert bob.script("hostname").output() in many.hosts()
    own = bob.script(UNTIL_GO, f"docker_image = {theirs}").wait_for_start()
    assert len(namespace.workers()) == 2
    Pod(namespace, own.hosts()[0]).sh("touch /tmp/go")
    assert re.fullmatch(r"pool-worker-default-\d+", own.output())

    def has_the_whole_group():
        return many.each("JobStatus").count(RUNNING) == 2

    wait_for("alice to have her worker back", has_the_whole_group)
    typo = carol.script("true", "docker_image = localhost/typo")
    wait_for("the pod that fails", lambda: re.search("ErrImagePull|BackOff", namespace.kubectl("get", "pods")))
    assert "cannot be pulled" in typo.hold_reason()
    wait_for("alice to have her worker back", has_the_whole_group)
    assert many.each("JobStatus").count(IDLE) > 200
    assert "evicted" not in many.read("log") and set(many.history("NumJobStarts", "ExitCode")) == {"1 0"}


def test_a_group_of_one_gives_way_once_its_job_has_ended_and_opens_again_if_nobody_waits(namespace):
    theirs = namespace.cluster.load(bases.image("centos7"))
    group = scaling(maxReplicas=1, idleSeconds=600, images=[theirs]) | {"drainSeconds": 1}
    alice, bob = desks(namespace, {"workers": {"default": group}}, "alice", "bob")
    long, many = alice.script(UNTIL_GO).wait_for_start(), alice.script("sleep 5", queue="queue 300")
    (worker,) = namespace.workers()

    def wait_for_drain(answer):
        question = "condor_status -constraint PartitionableSlot -af 'Draining =?= true'"
        wait_for(f"Draining to be {answer}", lambda: alice.sh(question) == answer)

    cancelled = bob.script("true", f"docker_image = {theirs}")
    wait_for_drain("true")
    cancelled.remove()
    wait_for_drain("false")
    own = bob.script("hostname", f"docker_image = {theirs}")
    wait_for_drain("true")
    namespace.kubectl("wait", "--for=condition=Ready=false", f"pod/{worker.name}")
    worker.sh("touch /tmp/go")
    assert own.output() != worker.name and long.output() == worker.name and long.hosts() == [worker.name]
    many.wait_for_start()
    assert worker.name not in many.hosts()


def test_the_guard_still_holds_a_job_on_a_worker_that_gives_way(namespace):
    alice, _ = desks(namespace, {"workers": {"default": {"replicas": 1}}}, "alice", "bob")
    hog = alice.script(f"{UNTIL_GO}; head -c 600000000 /dev/zero | tail; sleep 600", "request_memory = 128")
    hog.wait_for_start()
    ((worker,), (head,)) = namespace.workers(), namespace.pods("app.kubernetes.io/component=head")
    head.sh(f"condor_drain -reason autoscaler slot1@{worker.name}")
    wait_for("its retirement", lambda: "Retiring" in alice.sh("condor_status -constraint DynamicSlot -af Activity"))
    worker.sh("touch /tmp/go")
    assert "request_memory" in hog.hold_reason()


def test_limits_change_under_running_jobs_with_no_new_pod_and_outlive_the_nodes(namespace):
    alice, bob = desks(namespace, {"workers": {"default": scaling(maxReplicas=3, idleSeconds=600)}}, "alice", "bob")
    long = alice.script(UNTIL_GO).wait_for_start()

    def uids():
        return {pod["metadata"]["uid"] for pod in namespace.get("pods", "-l", "app.kubernetes.io/instance")["items"]}

    def upgrade(*settings):
        notes = namespace.install("pool", flags=["--reuse-values", *(f"--set=limits.{each}" for each in settings)])
        namespace.cluster.run("sh", "-c", re.search("kubectl .* annotate .*", notes)[0])

    def factors():
        (head,) = namespace.pods("app.kubernetes.io/component=head")
        lines = head.sh("condor_userprio -negotiator -allusers -af Name PriorityFactor", check=False).splitlines()
        return {line.partition("@")[0]: float(line.split()[1]) for line in lines if "@" in line}

    def assert_in_force():
        """alice is at her cap. bob's job starts after hers was queued, so hers has been passed over."""
        wait_for("bob's weight", lambda: "bob" in factors())
        capped = alice.script("true", queue="queue 5")
        assert "longest run time" in bob.script("sleep 600").hold_reason()
        assert capped.each("JobStatus") == [IDLE] * 5 and len(namespace.workers()) == 2
        assert factors()["bob"] == 2 * factors()["alice"]
        return capped

    before = uids()
    upgrade("maxTime=3s", "users.alice.cpus=1", "users.bob.weight=0.5")
    assert uids() == before
    assert_in_force()
    namespace.kubectl("delete", "pods", "-l", NODES)
    wait_for("new nodes", lambda: len(nodes := namespace.pods(NODES)) == 2 and all(node.ready() for node in nodes))
    capped = assert_in_force()

    upgrade("users.alice.cpus=none")
    capped.output()
    Pod(namespace, long.hosts()[0]).sh("touch /tmp/go")
    assert [long.output()] == long.hosts()
