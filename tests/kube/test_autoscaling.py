"""Worker groups that follow the queue. The GPUs are the node's fake ones, with a mock driver."""

import pytest

from tests.support import gpus
from tests.support.kube import Pod
from tests.support.nodes import IDLE, UNTIL_GO, parallel_hosts
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.kubernetes

SCALING = {"enabled": True, "minReplicas": 0, "maxReplicas": 2, "idleSeconds": 5}
SMALL = {"cpu": "50m", "memory": "64Mi"}
VALUES = {
    "metrics": {"enabled": True},
    "workers": {
        "default": {"autoscaling": SCALING, "resources": {"requests": SMALL, "limits": {"cpu": 1, "memory": "1Gi"}}},
        "gpu": {
            "autoscaling": SCALING,
            "resources": {"requests": SMALL, "limits": {"cpu": 1, "memory": "1Gi", "nvidia.com/gpu": 1}},
            "volumes": [{"name": "driver", "hostPath": {"path": "/mnt/driver"}}],
            "volumeMounts": [{"name": "driver", "mountPath": "/usr/local/nvidia/lib64"}],
        },
    },
}


def test_parts_of_gpus_count(namespace):
    """No node has them, so it is the asking that shows."""
    kinds = {"mig": "nvidia.com/mig-1g.5gb", "sliced": "nvidia.com/gpu.shared"}
    groups = {name: {"autoscaling": SCALING, "resources": {"limits": {kind: 1}}} for name, kind in kinds.items()}
    namespace.install("pool", {"workers": groups | {"default": None}})
    for name in kinds:
        Pod(namespace, "pool-submit-0").script("true", f'request_gpus = 1\nrequirements = WorkerGroup == "{name}"')
        wait_for(name, lambda name=name: namespace.pods(f"condorbox/group={name}"))


def test_groups_follow_the_queue(namespace, tmp_path):
    def replicas():
        return [namespace.get("deployment", f"pool-worker-{name}")["spec"]["replicas"] for name in ("default", "gpu")]

    def wait_for_replicas(*counts):
        wait_for(f"{counts} replicas", lambda: replicas() == list(counts), 240, pause=2)

    gpus.driver(tmp_path, gpus=1)
    docker("cp", f"{tmp_path}/.", f"{namespace.cluster.container}:/mnt/driver")
    namespace.cluster.run("chmod", "755", "/mnt/driver")
    namespace.enforce("privileged")  # for the host path
    namespace.install("pool", VALUES)
    submit = Pod(namespace, "pool-submit-0")
    hopeless = submit.script("true", "request_cpus = 64")
    wait_for_replicas(0, 0)

    # CPU jobs alone start no GPU worker, though they have to queue.
    long = submit.script(UNTIL_GO).wait_for_start()
    each = "output = out.$(Process)\n"
    cpu_jobs = submit.script("sleep 2; hostname", each, queue="queue 4").wait_for_start()
    assert replicas() == [2, 0]
    gpu_jobs = submit.script("hostname; echo $CUDA_VISIBLE_DEVICES", each + "request_gpus = 1", queue="queue 3")
    namespace.install("pool", VALUES, wait=False)
    assert replicas()[0] > 0
    assert gpu_jobs.output("out.*").count("pool-worker-gpu-") == gpu_jobs.read("out.*").count("GPU-") == 3
    assert cpu_jobs.output("out.*").count("pool-worker-") == 4

    # The idle workers go, and the busy one stays.
    wait_for_replicas(1, 0)
    (busy,) = wait_for("one pod", lambda: len(pods := namespace.pods("condorbox/group=default")) == 1 and pods)
    busy.sh("touch /tmp/go")
    assert long.output() == busy.name
    assert [job.history("NumJobStarts") for job in (long, cpu_jobs, gpu_jobs)] == [["1"], ["1"] * 4, ["1"] * 3]
    wait_for_replicas(0, 0)

    assert len(set(parallel_hosts(submit, cpus=1))) == 2
    assert "htcondor_jobs" in submit.sh("wget -qO- http://pool-metrics:9118/metrics")
    wait_for_replicas(0, 0)
    assert hopeless.each("JobStatus") == [IDLE]

    for target, answer in (("pool-worker-gpu", "yes"), ("pool-head", "no")):
        assert namespace.autoscaler_may(f"patch deployment/{target} --subresource=scale") == answer
    assert [namespace.autoscaler_may(f"{verb} pods") for verb in ("list", "create", "delete")] == ["yes", "no", "no"]
