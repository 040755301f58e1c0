"""The chart on a one-node cluster: a start from zero, a second user's wait, and the cost of upgrades and evictions."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.latency import spread, timed
from tests.support import bases
from tests.support.kube import Cluster, Namespace, Pod, scaling
from tests.support.nodes import UNTIL_GO, Job
from tests.support.shell import wait_for

Samples = Iterator[tuple[str, str, float]]  # a row's title, its target, and seconds


def _from_zero(namespace: Namespace, rounds: int) -> Samples:
    """By the whole seconds of the job's own ad."""
    theirs = namespace.cluster.load(bases.image("centos7"))
    namespace.install("pool", {"workers": {"default": scaling(images=[theirs])}})
    for title, description in (("the group's image", ""), ("a user's image", f"docker_image = {theirs}")) * rounds:
        wait_for("a pool at zero", lambda: not namespace.get("pods", "-l", "condorbox/group")["items"], 240)
        job = Pod(namespace, "pool-submit-0").script("true", description)
        job.sh("condor_wait -wait 240 log")
        yield (
            f"From zero to a running job, on {title}",
            "15",
            float(job.history("JobCurrentStartExecutingDate - QDate")[0]),
        )


def _second_user(namespace: Namespace, rounds: int) -> Samples:
    """The first user's jobs fill two workers of two CPUs each. By the whole seconds of the job's own ad."""
    theirs = namespace.cluster.load(bases.image("centos7"))
    names = [f"second{number}" for number in range(2 * rounds)]
    group = scaling(cpu=2, images=[theirs])
    namespace.install("pool", {"submit": {"users": ["first", *names]}, "workers": {"default": group}})
    first = Pod(namespace, "pool-submit-0")
    images = (("the group's image", ""), ("their own image", f"docker_image = {theirs}")) * rounds
    for name, (title, description) in zip(names, images, strict=True):
        many = first.script("sleep 5", queue="queue 300").wait_for_start(10)
        wait_for("a full group", lambda many=many: len(set(many.hosts())) >= 2)
        job = Pod(namespace, "pool-submit-0", user=name).script("true", description)
        job.sh("condor_wait -wait 240 log")
        seconds = float(job.history("CompletionDate - QDate")[0])
        yield f"A second user's job done behind 300 jobs of 5 s, on {title}", "12", seconds
        many.remove()


def _upgrades(namespace: Namespace, rounds: int) -> Samples:
    """Every pod is replaced while each worker has a job."""
    namespace.install("pool")
    submit, newer = Pod(namespace, "pool-submit-0"), {"image": namespace.cluster.retagged("next")}
    changes: list[tuple[str, Callable[[], object]]] = [
        ("An upgrade", partial(namespace.install, "pool", newer)),
        ("A rollback", partial(namespace.helm, "rollback", "pool", "--wait")),
    ]
    for title, change in changes * rounds:
        old = namespace.workers()
        jobs = submit.script(UNTIL_GO, "output = out.$(Process)", queue="queue 2").wait_for_start(2)
        seconds = timed(change)
        for pod in old:
            pod.sh("touch /tmp/go")
        assert len(jobs.output("out.*").split()) == len(jobs.hosts()) == 2
        yield f"{title}, until all new pods are ready", "no job starts over", seconds


def _await_start(job: Job, count: int) -> None:
    job.sh(f"until [ $(grep -c executing log) = {count} ]; do sleep 0.2; done")


def _losses(namespace: Namespace, rounds: int) -> Samples:
    """The job outlasts its worker's drain. Each is timed from when the worker's pod has gone."""
    namespace.install("pool", {"workers": {"default": {"replicas": 1, "drainSeconds": 2}}})
    job = Pod(namespace, "pool-submit-0").script(UNTIL_GO).wait_for_start()
    others = ("deployment/pool-head", "statefulset/pool-submit")

    def evict(pod: Pod) -> None:
        namespace.evict(pod.name)
        namespace.kubectl("wait", "--for=delete", f"pod/{pod.name}")

    def kill(pod: Pod) -> None:
        pod.freeze_supervisor()
        namespace.kubectl("delete", "pod", pod.name, "--force", "--grace-period=0")

    def delete_unseen(pod: Pod) -> None:
        namespace.kubectl("scale", *others, "--replicas=0")
        namespace.kubectl("wait", "--for=delete", "pods", "-l", "app.kubernetes.io/component in (head, submit)")
        namespace.kubectl("delete", "pod", pod.name)
        namespace.kubectl("scale", *others, "--replicas=1")

    ways = [("evicted", evict), ("deleted by force", kill), ("gone with the head and the submit node", delete_unseen)]
    for starts, (title, lose) in enumerate(ways * rounds, 2):
        lose(namespace.workers()[0])
        began = time.monotonic()
        job.node.wait_until_ready()
        _await_start(job, starts)
        yield f"A job runs again, its worker {title}", "60", time.monotonic() - began


def measure(rounds: int) -> list[list[str]]:
    samples: dict[tuple[str, str], list[float]] = {}
    with Cluster() as cluster:
        cluster.wait_until_ready()
        for part in (_from_zero, _second_user, _upgrades, _losses):
            namespace = Namespace(cluster)
            for title, target, seconds in part(namespace, rounds):
                samples.setdefault((title, target), []).append(seconds)
            namespace.close()
    rows = ([title, spread(times, 0), target] for (title, target), times in samples.items())
    return [["Seconds", "condorbox", "Target"], *rows]
