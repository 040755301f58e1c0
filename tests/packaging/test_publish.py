"""Pushing to a real registry on loopback, the release workflow, and the runtime's repeatability."""

import base64
import json
import os
import re
import secrets
from contextlib import contextmanager

import bcrypt
import pytest

from condorbox import recipes, runtime
from condorbox.engine import Engine
from tests.support import bases
from tests.support.images import image
from tests.support.servers import free_port, serving
from tests.support.shell import REPO, conda, condorbox, debian_program, docker, run

pytestmark = pytest.mark.packaging


@contextmanager
def registry(folder, login):
    port = free_port()
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": f"127.0.0.1:{port}"},
    }
    if login:
        (folder / "users").write_bytes(b"alice:" + bcrypt.hashpw(login.encode(), bcrypt.gensalt(4)))
        config["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "users")}}
    (folder / "registry.yaml").write_text(json.dumps(config))
    command = [debian_program("docker-registry", "docker-registry"), "serve", folder / "registry.yaml"]
    with serving(command, folder / "log", "listening on"):
        yield f"127.0.0.1:{port}"


@pytest.mark.parametrize("login", ["", "her password"], ids=["open", "login"])
def test_push_pull_and_run(pool, tmp_path, login):
    image("worker", "musl")
    # A base of its own, so that no other name keeps the image here.
    base = f"localhost/condorbox-test/pushed:{secrets.token_hex(4)}"
    docker("build", "-q", "-t", base, "-", input=f"FROM {bases.image('musl')}\nENV NAME={base}")
    as_user = {"env": os.environ | {"DOCKER_CONFIG": str(tmp_path)}}
    with registry(tmp_path, login) as host:
        push = ["build", "--base", base, "--role", "worker-gpu", "--repository", f"{host}/lab", "--tag", "v1", "--push"]
        if login:
            refused = condorbox(*push, check=False, **as_user)
            assert refused.returncode == 1 and re.match(
                "condorbox: cannot push .*docker login", refused.stderr.splitlines()[-1]
            )
            auths = {host: {"auth": base64.b64encode(f"alice:{login}".encode()).decode()}}
            (tmp_path / "config.json").write_text(json.dumps({"auths": auths}))
        digest = re.search("sha256:[0-9a-f]{64}", condorbox(*push, **as_user).stdout)[0]
        assert "Deleted: " in docker("rmi", f"{host}/lab/worker-gpu:v1", base)
        pulled = f"{host}/lab/worker-gpu@{digest}"
        docker("pull", pulled, **as_user)
    assert pool.start("mini", image=pulled).wait_until_ready().script("echo $NAME").output() == base
    pool.remove("mini")
    docker("rmi", pulled)


def test_the_same_packages_and_sources_give_the_same_runtime():
    ours, engine = image("init", "musl"), Engine()
    builder = f"{runtime.CACHE}/builder:{recipes.builder().digest()}-{bases.ARCHITECTURE}"
    relocated = engine.build(recipes.relocated(builder).context(), engine.platform, str, cache=False)
    again = engine.build(recipes.runtime(relocated).context(), engine.platform, str, cache=False)
    read = ["--entrypoint=/opt/htcondor/libexec/busybox"], ["cat", "/opt/htcondor/share/digest"]
    digests = {docker("run", "--rm", "--network=none", *read[0], name, *read[1]) for name in (ours, again)}
    docker("rmi", again)
    assert len(digests) == 1


def test_the_release_workflow_is_valid():
    workflow = REPO / ".github/workflows/release.yaml"
    assert run(conda("actionlint", "actionlint") / "bin/actionlint", workflow).stdout == ""
