"""A lab's week, with one long job running throughout."""

import pytest

from tests.support import backups, bases
from tests.support.desks import ANN, GO, Host
from tests.support.nodes import NODE
from tests.support.pools import Container
from tests.support.servers import free_port
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.lab


def test_a_long_job_starts_once_and_the_weeks_backup_opens_on_another_engine(local, pool, repository):
    def build(name, version):
        dockerfile = f"FROM {bases.image('musl')}\nRUN echo {version} >/version\n"
        docker("build", "-q", "--network=none", f"--tag={repository}/{name}", "-", input=dockerfile)
        return f"{repository}/{name}"

    work, his_work = pool.owned_folder("work", ANN), pool.owned_folder("his-work", 1502)
    options = ["--internal", "--share", work, "--user", f"ann:{ANN}", "--env=NUM_CPUS=4", "--listen", free_port()]
    local("up", "--base", build("base", "monday"), *options)
    ann, bob = Host(local, work), Host(local, his_work, "bob")
    long = ann.submit("sh", "-c", f"echo started >>starts; {GO}; cat /version")
    wait_for("its start", (work / "starts").exists)

    local("user", "add", "bob:1502")
    local("share", "add", his_work)
    assert bob("run", "sh", "-c", "echo thesis >~/notes; pwd").stdout == f"{his_work}\n"
    token = local.submit.sh(f"{NODE} token bob")

    local("image", "add", own := build("own", "his"))
    assert bob("run", "--image", own, "cat", "/version").stdout == "his\n"

    build("base", "thursday")
    local("up")
    assert ann("run", "cat", "/version").stdout == "thursday\n"

    local("user", "limit", "ann", "--cpus", "1")
    waiting = ann.submit("echo", "later")
    assert "since ann may use 1 CPU at once" in ann("jobs").stdout
    assert bob("run", "--cpus", "3", "sleep", "3")

    contents = backups.Contents.of(local.submit, Container(f"{local.name}-head", "head"))
    assert len(contents.queue) == 2 and len(contents.history) == 4 and contents.usage["bob"] > 0
    local("backup", file := pool.folder / "friday.backup")

    (work / "go").touch()
    ann("wait", long), ann("wait", waiting)
    assert ((work / "starts").read_text(), ann("output", long).stdout) == ("started\n", "monday\n")

    with backups.elsewhere(file, "overlay2", "--listen", free_port()) as restored:  # its old port is taken
        contents.check(restored.submit, restored.head, tokens=[token])
        assert "Limits for ann: 1 CPU" in restored("status").stdout
        assert restored("shell", "--user", "bob", "cat", "notes").stdout == "thesis\n"
        restored("cancel", long)  # the original has finished it
        restored("release")
        restored("wait", waiting)
        assert restored("output", waiting).stdout == "later\n"
