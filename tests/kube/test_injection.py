"""The examples in examples/kubernetes, with stand-ins for their images."""

import pytest

from tests.support import bases
from tests.support.images import image
from tests.support.nodes import IDLE, parallel_hosts
from tests.support.shell import REPO, wait_for

pytestmark = pytest.mark.kubernetes

STAND_INS = {"alpine:3": "musl", "almalinux:9": "el9", "centos:centos7": "centos7"}


def apply(namespace, example):
    text = (REPO / "examples/kubernetes" / example).read_text()
    text = text.replace("registry.example.org/condorbox/init:v1", image("init", "musl"))
    for real, name in STAND_INS.items():
        text = text.replace(f"image: {real}", f"image: {namespace.cluster.load(bases.image(name))}")
    namespace.kubectl("apply", "-f", "-", input=text)


def test_the_injected_pool(namespace):
    namespace.secret("pool-password", poolpasswd="a password for the example\n")
    # Kubernetes tells each pod of these in METRICS_PORT and POOL_LISTEN_PORT.
    for name in ("metrics", "pool-listen"):
        namespace.create("Service", name, spec={"ports": [{"port": 80}]})
    apply(namespace, "injected.yaml")
    namespace.kubectl("rollout", "status", "deployment/worker", "--timeout=3m")
    submit = namespace.pods("app=submit")[0].wait_until_ready()
    assert submit.as_user("condor_status -af Cpus Memory OS_Image").splitlines() == ["1 960 centos:centos7"] * 2
    assert submit.script("getconf GNU_LIBC_VERSION").output() == "glibc 2.17"
    workers = sorted(pod.name for pod in namespace.pods("app=worker"))
    assert parallel_hosts(submit, cpus=1) == workers

    elsewhere = f'requirements = !stringListMember(Machine, "{",".join(workers)}")'
    job = submit.script("hostname", elsewhere).wait_for_status(IDLE)
    namespace.kubectl("scale", "deployment/worker", "--replicas=3")
    assert job.output() in {pod.name for pod in namespace.pods("app=worker")} - set(workers)

    namespace.enforce("restricted")
    apply(namespace, "non-root-worker.yaml")
    wait_for("the pod", lambda: namespace.pods("app=non-root-worker"))
    job = submit.script("id -u; ls /run/secrets", 'requirements = regexp("^non-root", Machine)')
    assert job.output().split() == ["1000", "condor"]
