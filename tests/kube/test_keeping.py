"""What no upgrade, rollback or reinstall may lose: the password and the homes."""

import pytest
import yaml

from tests.support import release
from tests.support.images import TAG
from tests.support.kube import REPOSITORY, Pod
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.kubernetes
SMALL = {"workers": {"default": {"replicas": 1, "drainSeconds": 1}}}


def password(namespace):
    return namespace.get("secret", "pool-password")["data"]


def test_a_replaced_password_outlives_an_upgrade_a_rollback_and_a_reinstall(namespace):
    namespace.install("pool", SMALL, wait=False)
    first = password(namespace)
    replacement = namespace.kubectl(
        "create",
        "secret",
        "generic",
        "pool-password",
        "--from-literal=poolpasswd=the second password",
        "--dry-run=client",
        "-o",
        "yaml",
    )
    namespace.kubectl("replace", "-f", "-", input=replacement)
    assert (second := password(namespace)) != first
    namespace.install("pool", SMALL | {"head": {"config": "Upgraded = true"}}, wait=False)
    namespace.helm("rollback", "pool", "1")
    assert password(namespace) == second
    namespace.helm("uninstall", "pool", "--wait")
    namespace.install("pool", SMALL)
    assert password(namespace) == second
    assert Pod(namespace, "pool-submit-0").script("echo $_CONDOR_SLOT").output().startswith("slot1_")


def test_a_template_that_is_applied_twice_keeps_its_password(namespace):
    def apply(values):
        given = yaml.safe_dump({"image": {"repository": REPOSITORY, "tag": TAG}, "podSecurity": "restricted"} | values)
        manifest = namespace.helm("template", "pool", "charts/condorbox", "--skip-tests", "-f", "-", input=given)
        namespace.kubectl("apply", "-f", "-", input=manifest)
        namespace.kubectl("wait", "jobs", "--all", "--for=condition=Complete", "--timeout=2m")
        return password(namespace)

    namespace.enforce("restricted")
    namespace.cluster.add_volume()
    first = apply(SMALL)
    assert apply(SMALL) == first == apply(SMALL | {"head": {"tolerations": [{"operator": "Exists"}]}})
    assert len(namespace.get("jobs")["items"]) == 2
    assert Pod(namespace, "pool-submit-0").wait_until_ready().script("echo ran").output() == "ran"


def test_the_last_release_keeps_its_password_and_moves_its_homes_to_a_claim(namespace):
    cluster, values = namespace.cluster, SMALL | {"submit": {"users": ["alice"]}}
    cluster.load(*(release.image(role, release.LAST) for role in ("init", "head", "submit", "worker")))
    docker("cp", release.tree(release.LAST) / "charts/condorbox", f"{cluster.container}:/mnt/last-chart")
    old = values | {"image": {"repository": release.repository(release.LAST), "tag": "test"}}
    namespace.install("pool", old, chart="/mnt/last-chart")
    submit, first = Pod(namespace, "pool-submit-0"), password(namespace)
    submit.as_user("echo mine >notes")

    namespace.install("pool", {}, flags=["--reuse-values"])
    assert password(namespace) == first and namespace.get("networkpolicy")["items"]
    namespace.helm("rollback", "pool", "1", "--wait")
    assert password(namespace) == first
    namespace.install("pool", values, wait=False)

    namespace.shared_claim("homes", 0)
    cluster.run("chmod", "777", f"/mnt/{namespace.name}-homes")
    namespace.install("pool", values | {"homes": {"claim": "homes"}})
    wait_for("only the new worker", lambda: submit.workers() == [pod.name for pod in namespace.workers()])
    job = submit.script("cat ~/notes; echo 42 >~/result.txt")
    assert (job.output(), job.read("~/result.txt"), job.history("JobLeaseDuration")) == ("mine", "42", ["7200"])

    # A rollback to values without the claim must not start on empty homes.
    namespace.helm("rollback", "pool")
    wait_for("the refusal", lambda: "the homes have moved" in submit.logs())
    namespace.helm("rollback", "pool", "--wait")
    assert submit.wait_until_ready().as_user("cat notes") == "mine" and password(namespace) == first
