"""Upgrades, rollbacks, evictions and changes of values, under running jobs. The benchmark times them."""

import pytest

from tests.support import release
from tests.support.kube import Pod, scaling
from tests.support.nodes import HELD, RUNNING, UNTIL_GO
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.kubernetes

SAFE = "cluster-autoscaler.kubernetes.io/safe-to-evict"
SOONER_THAN_A_LEASE = 150


def test_an_upgrade_a_rollback_and_a_drain_let_jobs_finish(namespace):
    namespace.install("pool", values := {"workers": {"scaled": scaling(maxReplicas=1, idleSeconds=600)}})
    submit = Pod(namespace, "pool-submit-0")
    newer = values | {"image": namespace.cluster.retagged("next")}

    def drain():
        everything = ("--delete-emptydir-data", "--pod-selector=app.kubernetes.io/component=worker", "--timeout=5s")
        assert "evicting pod" in namespace.kubectl("drain", "node", *everything, check=False)
        namespace.kubectl("uncordon", "node")

    for change in (
        lambda: namespace.install("pool", newer),
        lambda: namespace.helm("rollback", "pool", "--wait"),
        drain,
    ):
        jobs = submit.script(UNTIL_GO, "output = out.$(Process)", queue="queue 3").wait_for_start(3)
        old = namespace.workers()
        change()
        wait_for("their successors", lambda old=old: not {p.name for p in namespace.workers()} & {p.name for p in old})
        assert submit.wait_until_ready().script("hostname").output() not in jobs.hosts()
        for pod in old:
            pod.sh("touch /tmp/go")
        assert sorted(jobs.output("out.*").split()) == jobs.hosts() == sorted(pod.name for pod in old)
        namespace.kubectl("wait", "--for=delete", *(f"pod/{pod.name}" for pod in old), "--timeout=2m")


def test_a_parallel_job_runs_again_after_an_upgrade(namespace):
    namespace.install("pool")
    description = (
        'universe = parallel\nmachine_count = 2\noutput = out.$(Node)\n+ParallelShutdownPolicy = "WAIT_FOR_ALL"'
    )
    job = Pod(namespace, "pool-submit-0").script(UNTIL_GO, description).wait_for_start(2)
    old = namespace.workers()
    namespace.install("pool", {"image": namespace.cluster.retagged("next")})
    for pod in (new := namespace.workers()):
        pod.wait_until_ready().sh("touch /tmp/go")
    for pod in old:  # the job may have started again on one that was about to be stopped, which then waits for it
        pod.sh("touch /tmp/go", check=False)
    hosts = job.output("out.*", SOONER_THAN_A_LEASE).split()
    assert len(hosts) == 2 and set(hosts) <= {pod.name for pod in (*old, *new)} and len(job.hosts()) >= 4


def test_jobs_run_again_when_their_pods_went_while_the_head_and_the_queue_were_away(namespace):
    namespace.install("pool", {"workers": {"default": {"drainSeconds": 1}}})
    submit = Pod(namespace, "pool-submit-0")
    jobs = submit.script(UNTIL_GO, "output = out.$(Process)", queue="queue 2").wait_for_start(2)
    others, (stopped, killed) = ("deployment/pool-head", "statefulset/pool-submit"), namespace.workers()
    namespace.kubectl("scale", *others, "--replicas=0")
    namespace.kubectl("wait", "--for=delete", "pods", "-l", "app.kubernetes.io/component in (head, submit)")
    namespace.kubectl("delete", "pod", killed.name, "--force", "--grace-period=0")
    namespace.kubectl("delete", "pod", stopped.name)
    namespace.kubectl("scale", *others, "--replicas=1")
    submit.wait_until_ready()
    for pod in (new := namespace.workers()):
        pod.wait_until_ready().sh("touch /tmp/go")
    assert set(jobs.output("out.*", SOONER_THAN_A_LEASE).split()) <= {pod.name for pod in new}


def test_the_cluster_is_told_which_workers_are_busy(namespace):
    def marks():
        return {pod.name: pod.inspect()["metadata"]["annotations"][SAFE] for pod in namespace.workers()}

    namespace.install("pool", values := {"workers": {"default": {"drainSeconds": 20}}})
    assert set(marks().values()) == {"false"}
    job = Pod(namespace, "pool-submit-0").script(UNTIL_GO).wait_for_start()
    (busy,), (idle,) = job.hosts(), set(marks()) - set(job.hosts())
    namespace.install("pool", values | {"disruption": {"budget": True}})
    wait_for("the marks", lambda: marks() == {busy: "false", idle: "true"})
    assert "disruption budget" in namespace.evict(busy) and "Success" in namespace.evict(idle)

    # With no budget it goes, after its drain, and the job runs again.
    namespace.install("pool", values)
    assert "Success" in namespace.evict(busy)
    job.wait_for_start(2)
    for pod in namespace.workers():
        pod.wait_until_ready().sh("touch /tmp/go")
    assert job.output() != busy


def test_a_change_of_users_or_of_one_group_disturbs_nobody_else(namespace):
    workers = {"default": {"replicas": 3}, "other": {"replicas": 0}}
    values = {"head": {"persistence": {"enabled": True}}, "submit": {"users": ["alice", "bob"]}, "workers": workers}
    namespace.cluster.add_volume()
    namespace.install("pool", values)
    alice, bob, carol = (Pod(namespace, "pool-submit-0", user=name) for name in ("alice", "bob", "carol"))
    parallel = alice.script(UNTIL_GO, "universe = parallel\nmachine_count = 2").wait_for_start(2)
    bobs = bob.script(UNTIL_GO).wait_for_start()
    (head,) = namespace.pods("app.kubernetes.io/component=head")
    head.sh("condor_userprio -setfactor alice@users.pool.internal 77")

    values["submit"]["users"], workers["other"] = ["alice", "carol"], scaling()
    namespace.install("pool", values)
    bobs_state = f"condor_q {bobs.id} -af JobStatus HoldReason"
    wait_for("the hold", lambda: alice.sh(bobs_state).startswith(f"{HELD} bob is no longer one of"), 180)
    assert carol.script("echo welcome").output() == "welcome"
    (successor,) = namespace.pods("app.kubernetes.io/component=head")
    factors = successor.sh("condor_userprio -negotiator -allusers -af Name PriorityFactor")
    assert successor.name != head.name and "alice@users.pool.internal 77.0" in factors
    assert parallel.each("JobStatus") == [RUNNING] and len(parallel.hosts()) == 2


def test_a_larger_volume_is_explained_and_then_accepted(namespace):
    def size(amount):
        values = {"submit": {"persistence": {"size": amount}}, "workers": {"default": None}}
        return namespace.try_to_install("pool", values)

    assert not size("1024Mi") and not size("1Gi")
    namespace.kubectl("wait", "pvc/state-pool-submit-0", "--for=jsonpath={.status.phase}=Bound")
    fix = size("2Gi").partition("upgrade again: ")[2].splitlines()[0]
    # These volumes have no storage class that could grow them, so the claim is made anew at that size.
    assert (
        "only dynamically provisioned pvc can be resized" in namespace.cluster.run("sh", "-c", fix, check=False).stderr
    )
    claim = namespace.get("pvc", "state-pool-submit-0")
    namespace.kubectl("scale", "statefulset/pool-submit", "--replicas=0")
    namespace.kubectl("delete", "pvc", "state-pool-submit-0")
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}}
    namespace.create(claim["kind"], "state-pool-submit-0", spec=spec)
    assert not size("2Gi")


def test_a_release_of_the_first_chart_upgrades_in_place_with_its_queue(namespace):
    cluster = namespace.cluster
    cluster.load(*(release.image(role, release.FIRST) for role in ("init", "head", "submit", "worker")))
    docker("cp", release.tree(release.FIRST) / "charts/condorbox", f"{cluster.container}:/mnt/first-chart")
    values = {"submit": {"users": ["alice"]}, "workers": {"default": {"replicas": 1}, "scaled": scaling()}}
    old = values | {"image": {"repository": release.repository(release.FIRST), "tag": "test"}}
    namespace.install("pool", old, chart="/mnt/first-chart")
    submit = Pod(namespace, "pool-submit-0")
    running = submit.script(UNTIL_GO, 'requirements = WorkerGroup == "default"').wait_for_start()
    held = submit.script("hostname", 'hold = true\nrequirements = WorkerGroup == "scaled"')

    namespace.install("pool", {}, flags=["--reuse-values"])
    submit.wait_until_ready().sh(f"condor_release {held.id}")
    (successor,) = namespace.pods("condorbox/group=default")
    successor.wait_until_ready().sh("touch /tmp/go")
    assert running.output(timeout=SOONER_THAN_A_LEASE) == successor.name
    assert held.output().startswith("pool-worker-scaled-")
