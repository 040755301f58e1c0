"""A backup that moves between engines, and what `list` and `prune` find. A prune needs an engine of its own."""

import json
import socket
import subprocess

import pytest

from tests.support import backups, bases, engines
from tests.support.images import SCRATCH, image
from tests.support.local import PROGRAM
from tests.support.nodes import NODE, UNTIL_GO
from tests.support.pools import Container
from tests.support.shell import docker, wait_for

pytestmark = pytest.mark.engines


@pytest.mark.parametrize("kind", ["containerd", "podman", "rootless"])
def test_a_backup_opens_on_another_engine_and_that_engines_backup_opens_here(local, tmp_path, kind):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    local.first_up("--user=ann", "--user=bob:1501", "--listen", port)
    submit, head = local.submit, Container(f"{local.name}-head", "head")
    assert submit.script("echo done").output() == "done"
    job = submit.script(UNTIL_GO).wait_for_start()
    submit.run(NODE, "shell", "--user=bob", "sh", "-c", "head -c 50000000 /dev/urandom >data", check=True)
    tokens = [submit.sh(f"{NODE} token bob")]
    wait_for("ann to be charged", lambda: backups.usage(head).get("ann"))
    before = backups.Contents.of(submit, head)
    local("backup", tmp_path / "there.backup")
    local("down", "--delete")

    with backups.elsewhere(tmp_path / "there.backup", kind) as pool:
        before.check(pool.submit, pool.head, tokens=tokens)
        pool("backup", tmp_path / "back.backup")
        engines.Inner(pool.engine, f"{pool.name}-worker-1").sh("touch /tmp/go")
        pool("release")
        job.node = pool.submit
        assert job.output() == "worker-1"

    local("restore", tmp_path / "back.backup")
    local("up")
    before.check(submit, head, tokens=tokens)


@pytest.mark.parametrize("kind", engines.KINDS)
def test_prune_removes_only_what_is_ours_and_unused(pool, kind):
    engine, init = engines.Engine(pool, kind), image("init", "musl")
    ours = engine.condorbox

    def base(name, version=1):
        """On the host's engine, and then on this one."""
        recipe = f"FROM {bases.image('musl')}\nENV VERSION={name}{version}"
        docker("build", "-q", "-t", tag := f"{SCRATCH}{pool.id}/{name}:1", "-", input=recipe)
        engine.load(tag)
        return tag

    def build(on, *options):
        return ours("build", "--base", on, "--runtime", init, "--role=worker-gpu", *options).stdout.split()[4]

    def has(name):
        return bool(engine.docker("image", "inspect", "--format={{.Id}}", name, check=False))

    def id_of(name):
        return engine.docker("image", "inspect", "--format={{.Id}}", name)

    engine.load(init)
    down, second, unused = base("down"), base("second"), base("unused")
    ours("up", "--name=asleep", "--base", down, "--runtime", init, "--internal")
    ours("image", "add", second, "--name=asleep")
    engines.Inner(engine, "asleep-submit").as_user("echo mine >notes")
    ours("down", "--name=asleep")
    superseded = id_of(build(unused))
    doomed = [build(base("unused", 2)), "localhost/condorbox-cache/runtime:old"]
    engine.docker("tag", unused, doomed[1])
    theirs = [init, down, second, unused, build(unused, "--tag=mine"), build(unused, "--repository=localhost/lab")]
    theirs += [build(unused, f"--tag={doomed[0].rpartition(':')[2]}-mine")]
    child = engine.start(doomed[0], "/bin/sh", "-c", "exit", options=["--entrypoint=/bin/sh"]).container
    theirs += [engine.docker("commit", child)]  # it has our labels, and no name
    engine.docker("rm", "-fv", child)
    engine.docker("volume", "create", "lab-data")
    for name, label in (("asleep-worker-1_draining", "org.condorbox.pool=asleep"), ("sink_draining", "other=1")):
        labels = (f"--label={label}", "--label=org.condorbox.role=worker")
        engine.docker("run", "--network=none", f"--name={name}", *labels, init, "/bin/sh", "-c", "exit")

    found = json.loads(ours("list", "--json").stdout)
    assert [(each["name"], each["state"], each["base"]) for each in found["pools"]] == [("asleep", "down", down)]
    assert found["pools"][0]["volumes"]["asleep-homes"] > 0
    users = {each["name"]: each["used_by"] for each in found["images"]}
    needed = [name for name in users if users[name] == ["asleep"] and "condorbox-cache" not in name]
    assert len(needed) == 4 and users[doomed[0]] == [] and not users.keys() & set(theirs)
    assert "asleep" in ours("list").stdout

    plan = ours("prune", "--dry-run").stdout
    assert all(f"Would remove image {name}\n" in plan for name in doomed) and all(map(has, doomed))
    assert ours("prune").stdout == plan.replace("Would remove", "Removed")
    assert not any(map(has, [*doomed, superseded])) and all(map(has, [*theirs, *needed]))
    assert engine.docker("ps", "-a", "--format={{.Names}}") == "sink_draining"
    assert "lab-data" in engine.docker("volume", "ls") and "nothing to remove" in ours("prune").stdout
    assert "Building" not in ours("up", "--name=asleep").stderr
    assert engines.Inner(engine, "asleep-submit").as_user("cat notes") == "mine"
    ours("down", "--name=asleep", "--delete")

    # A new pool's images belong to no pool until `up` has saved its options.
    words = [PROGRAM, "up", "--name=new", "--base", base("new"), "--runtime", init, "--internal"]
    with subprocess.Popen(words, env=engine.env, stderr=subprocess.PIPE, text=True) as up:
        next(line for line in up.stderr if line.startswith("Building"))
        said = ours("prune")
        up.stderr.read()
    assert up.returncode == 0 and "Waiting for it" in said.stderr
    assert not any(map(has, needed)) and "new-1" not in said.stdout
