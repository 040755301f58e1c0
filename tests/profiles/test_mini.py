"""The mini image, used as projects use htcondor/mini."""

import os
import sys

import pytest

from tests.support import bases, outsiders
from tests.support.images import image
from tests.support.mini import BUSYBOX, RESULT, RUN_JOB, as_submituser, derive, project, start
from tests.support.nodes import NODE
from tests.support.pools import Container
from tests.support.shell import condorbox, docker, run, wait_for


def test_a_derived_image_runs_a_job_when_started_in_each_of_the_three_ways(pool, repository, tmp_path):
    derived = project(image("minicondor", "musl"), f"{repository}/project", tmp_path)
    for command in ([], ["/start.sh"]):
        node = start(pool, derived, *command, name=f"mini{len(command)}")
        assert "started already" in node.run("condor_master", user="submituser", check=True).stderr  # it waits
        assert as_submituser(node) == RESULT and node.stop() == 0
    done = pool.once("sh", "-ec", f"condor_master; su submituser -c '{RUN_JOB}'", image=derived)
    assert done.stdout.strip() == RESULT


@pytest.mark.bases
@pytest.mark.parametrize("name", ["centos7", "el9", "nolibc"])
def test_on_other_bases(pool, repository, tmp_path, name):
    derived = project(image("minicondor", name), f"{repository}/project", tmp_path, "USER submituser")
    assert as_submituser(start(pool, derived).wait_until_ready()) == RESULT


@pytest.mark.bases
def test_a_job_can_be_entered_and_followed(pool):
    script = """
        cd; printf '#!/bin/sh\\necho said; sleep 99' >job; chmod +x job
        condor_submit executable=job output=out -queue 1 >&2
        condor_ssh_to_job -auto-retry 1 'id -un; pwd'; condor_tail 1
        """
    node = start(pool, image("minicondor", "musl")).wait_until_ready()
    assert as_submituser(node, script).split() == ["submituser", "/home/submituser", "said"]


@pytest.mark.bases
def test_a_base_with_accounts_and_links_of_its_own(pool, repository, tmp_path):
    own = """
        RUN mkdir -p /var/home /lib/accounts && ln -s var/home /home && ln -s bin /usr/sbin && \\
            printf 'ubuntu:x:1000:1000::/:/bin/sh\\ncondor:x:990:980::/:/bin/false' >>/etc/passwd && \\
            mv /etc/passwd /lib/accounts && ln -s ../lib/accounts/passwd /etc/passwd
        """
    base = derive(bases.image("musl"), f"{repository}/base", own, tmp_path)
    condorbox("build", "--base", base, "--role=mini", "--role=head", "--repository", repository, "--tag=t")
    layers = [docker("inspect", "--format={{.RootFS.Layers}}", f"{repository}/{role}:t") for role in ("head", "mini")]
    assert layers[1].strip("[]").split()[:-1] == layers[0].strip("[]").split()
    node = start(pool, project(f"{repository}/mini:t", f"{repository}/project", tmp_path)).wait_until_ready()
    assert as_submituser(node) == RESULT
    assert node.sh("for name in ubuntu submituser condor; do id -u $name; done").split() == ["1000", "1001", "990"]
    assert node.sh("readlink /home; readlink /usr/sbin; stat -c %U /home/submituser").split() == [
        *("var/home", "bin", "submituser")
    ]


CLIENT = """
import sys, time, classad2, htcondor2

address = sys.argv[1]
try:
    print("slots:", len(htcondor2.Collector(address).query(htcondor2.AdType.Startd)) > 0)
except htcondor2.HTCondorException:
    print("slots: refused")
place = {"MyAddress": f"<{address}?sock=schedd>", "CondorVersion": htcondor2.version()}
schedd = htcondor2.Schedd(classad2.ClassAd(place))
try:
    schedd.query()
    print("queue: read")
except htcondor2.HTCondorException:
    print("queue: refused")
job = {"executable": "/usr/bin/id", "arguments": "-un", "transfer_executable": "false", "output": "out"}
try:
    result = schedd.submit(htcondor2.Submit(job), spool=True)
except htcondor2.HTCondorException:
    sys.exit(print("job: refused"))
schedd.spool(result)
while schedd.query(f"ClusterId == {result.cluster()}", ["JobStatus"])[0]["JobStatus"] != 4:
    time.sleep(0.2)
schedd.retrieve(f"ClusterId == {result.cluster()}")
print("job:", open("out").read().strip())
"""


def publish(pool, node):
    """Docker publishes no port of an internal network, so another container passes one on."""
    docker("network", "create", f"--label={pool.label}", f"{pool.id}-open")
    options = [f"--label={pool.label}", f"--network={pool.id}-open", "--publish=127.0.0.1::9618", "--no-healthcheck"]
    forward = [BUSYBOX, "nc", "-ll", "-p", "9618", "-e", BUSYBOX, "nc", node.address, "9618"]
    relay = docker("run", "-d", *options, image("minicondor", "musl"), *forward)
    docker("network", "connect", pool.network, relay)
    wait_for("the relay", lambda: ":9618" in Container(relay, "relay").sh("netstat -ltn"))
    return docker("port", relay, "9618")


@pytest.mark.bases
def test_a_published_port_lets_in_only_this_containers_tokens(pool):
    chosen = image("minicondor", "musl")
    node, twin = (start(pool, chosen, name=name, options=["--hostname=mini"]) for name in ("mini", "twin"))
    address = publish(pool.wait(), node)
    bindings = outsiders.bindings(python="{}.{}".format(*sys.version_info))

    def client(name, token):
        folder = pool.owned_folder(name, os.getuid(), 0o700)
        pool.file(f"{name}/tokens/mine", token, 0o600)
        variables = {"PYTHONPATH": bindings, "CONDOR_CONFIG": "/dev/null", "_CONDOR_SEC_TOKEN_DIRECTORY": "tokens"}
        variables["_CONDOR_SEC_TOKEN_SYSTEM_DIRECTORY"] = "tokens"
        return run(sys.executable, "-c", CLIENT, address, env=variables, cwd=folder, timeout=120).stdout.splitlines()

    refused = ["slots: refused", "queue: refused", "job: refused"]
    assert client("none", "") == refused
    assert client("other", twin.sh("condor_token_create -identity submituser@mini")) == refused
    for name, domain in (("host", "$(hostname)"), ("domain", "$(condor_config_val UID_DOMAIN)")):
        token = node.sh(f"condor_token_create -identity submituser@{domain}")
        assert client(name, token) == ["slots: True", "queue: read", "job: submituser"]

    # The image has no state, and a container keeps its secrets on its volume, which no commit takes along.
    assert pool.once("find", "/var/lib/htcondor", "-mindepth", "1", image=chosen).stdout == ""
    changed = {line[2:].rpartition("/")[2] for line in docker("diff", node.container).splitlines()}
    folders = {"etc", "condor", "dask", "root", ".condor", "var", "tmp", "home", "submituser", ".config"}
    assert changed - folders <= {"passwd", "group", "known_hosts", "condorbox.yaml", "_condorbox.yaml", ".bashrc"}
    key = "~submituser/.config/dask/_condorbox.yaml"
    assert node.sh(f"grep -q 'PRIVATE KEY' {key}; readlink {key}", user="submituser").startswith("/var/lib/htcondor/")
    assert node.run(NODE, "doctor").stdout.strip() == "No problems found."
