"""The steps of docs/kubernetes/backups.md, from one namespace to another."""

import pytest

from tests.support import backups
from tests.support.images import image
from tests.support.kube import Namespace, Pod
from tests.support.nodes import HELD, NODE, UNTIL_GO
from tests.support.shell import REPO, wait_for

pytestmark = pytest.mark.kubernetes
SMALL = {"workers": {"default": {"replicas": 1, "drainSeconds": 1}}, "submit": {"users": ["ann"]}}


@pytest.fixture
def second(cluster):
    yield (new := Namespace(cluster))
    print(new.report())
    new.close()


def nodes(namespace):
    """With fsGroup, a new folder inherits the setgid bit, so that is taken out of the comparison."""
    (submit := Pod(namespace, "pool-submit-0")).sh(f"find {backups.HOMES}/* -type d -exec chmod g-s {{}} +")
    return submit, namespace.pods("app.kubernetes.io/component=head")[0]


@pytest.mark.parametrize("security", ["baseline", "restricted"])
def test_a_release_is_restored_in_another_namespace(namespace, second, security):
    cluster, is_root, folder = namespace.cluster, security == "baseline", f"/mnt/{namespace.name}"
    values = SMALL | {"podSecurity": security, "head": {"persistence": {"enabled": True}}}
    example = (REPO / "examples/kubernetes/restore.yaml").read_text()
    example = example.replace("registry.example.org/condorbox/init:v1", image("init", "musl"))
    if is_root:
        cluster.run("chmod", "755", namespace.shared_claim("homes", 0), second.shared_claim("restored-homes", 0))
        values, example = values | {"homes": {"claim": "homes"}}, example.replace("# - {", "- {")
    else:
        example = example.replace("{ runAsUser: 0 }", "{ runAsUser: 40001, fsGroup: 40001 }")

    def shell(script, **options):
        return cluster.run("sh", "-ec", f"mkdir -p {folder}; cd {folder}; {script}", **options)

    def restore(file, **options):
        return shell(f"kubectl -n {second.name} exec -i restore -- condorbox-node restore /volumes <{file}", **options)

    cluster.add_volume()
    namespace.install("pool", values)
    submit, head = nodes(namespace)
    assert submit.script("echo done").output() == "done"
    running = submit.script(UNTIL_GO).wait_for_start()
    submit.as_user("head -c 5000000 /dev/urandom >data; ln -s data link")
    tokens = [submit.sh(f"{NODE} token ann")] if is_root else []
    wait_for("ann to be charged", lambda: backups.usage(head).get("ann"))
    before = backups.Contents.of(submit, head)
    for name, pod in (("submit", "pool-submit-0"), ("head", "deploy/pool-head")):
        shell(f"kubectl -n {namespace.name} exec {pod} -- condorbox-node backup >{name}.backup")
    sums = shell("head -c -512 submit.backup | sha256sum; tail -c 512 submit.backup").stdout.split()
    assert sums[0] == sums[3]

    password = namespace.get("secret", "pool-password")["data"]
    second.create("Secret", "restored-password", data=password)
    cluster.add_volume(), cluster.add_volume()
    second.kubectl("apply", "-f", "-", input=example)
    second.kubectl("wait", "pod/restore", "--for=condition=Ready", "--timeout=2m")
    shell("head -c 3000000 submit.backup >cut.backup")
    assert "damaged or cut short" in restore("cut.backup", check=False).stderr
    assert "Holding 1 job," in restore("submit.backup").stdout
    assert "overwrites nothing" in restore("submit.backup", check=False).stderr
    restore("head.backup")
    second.kubectl("delete", "pod/restore")

    values["existingSecret"] = "restored-password"
    values["submit"] = values["submit"] | {"persistence": {"existingClaim": "restored-submit"}}
    values["head"]["persistence"]["existingClaim"] = "restored-head"
    second.install("pool", values | ({"homes": {"claim": "restored-homes"}} if is_root else {}))
    copy, its_head = nodes(second)
    before.check(copy, its_head, tokens=tokens)
    assert backups.queue(copy) == {f"{running.id}.0": HELD}

    for each in (namespace, second):
        each.workers()[0].sh("touch /tmp/go")
    assert running.output() == namespace.workers()[0].name and len(running.hosts()) == 1
    assert copy.sh("condorbox-node release") == "Released 1 job."
    running.node = copy
    assert running.output() == second.workers()[0].name
