"""Pushing to a real registry on loopback, and the release workflow."""

import base64
import json
import os
import re
import secrets
import sys
from contextlib import contextmanager

import bcrypt
import pytest

from condorbox.engine import Engine
from condorbox.engine.archives import Recipe
from condorbox.images import recipes
from tests.support import bases
from tests.support.images import foreign_init, image, tags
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


def test_a_release_is_every_image_for_both_architectures_and_the_chart(pool, repository, tmp_path):
    # Docker knows that a registry on loopback has no TLS. Helm has to be told.
    told = f'#!/bin/sh\nexec {conda("helm", "kubernetes-helm")}/bin/helm "$@" --plain-http\n'
    path = [pool.file("bin/helm", told, 0o755).parent, os.path.dirname(sys.executable), os.environ["PATH"]]
    theirs = {"env": os.environ | {"PATH": os.pathsep.join(map(str, path)), "DOCKER_CONFIG": str(tmp_path)}}
    (tmp_path / "cli-plugins").mkdir()
    (tmp_path / "cli-plugins/docker-buildx").symlink_to(conda("buildx", "docker-buildx") / "bin/docker-buildx")
    inits = {bases.ARCHITECTURE: image("init", "musl"), bases.OTHER_ARCHITECTURE: foreign_init()}

    with registry(tmp_path, "") as host:
        base, lab = f"{host}/empty-stand-in", f"{host}/lab/condorbox"
        for architecture, init in inits.items():
            docker("tag", init, f"{repository}/init:tested-{architecture}")
            empty = Recipe("FROM scratch\nCOPY empty /", {"empty": b""})
            docker("tag", Engine().assemble(empty, f"linux/{architecture}", str), f"{base}:{architecture}")
            docker("push", f"{base}:{architecture}")
        docker("buildx", "imagetools", "create", f"--tag={base}", *(f"{base}:{each}" for each in inits), **theirs)

        # GitHub's names may have capitals.
        publish = [REPO / ".github/publish", f"{host}/Lab/CondorBox", "v1.2.3", f"{repository}/init:tested"]
        run(*publish, "--base", base, **theirs)
        docker("rmi", *tags(lab))
        for name in (f"{lab}/{role}:{tag}" for role in recipes.ROLES for tag in ("1.2.3", "latest")):
            listed = json.loads(docker("buildx", "imagetools", "inspect", "--raw", name, **theirs))["manifests"]
            assert sorted(each["platform"]["architecture"] for each in listed) == ["amd64", "arm64"]

        rendered = run("helm", "template", "pool", f"oci://{lab}/charts/condorbox", **theirs).stdout
        wanted = set(re.findall(r"""image: ["']?([^"'\s]+)""", rendered))
        assert len(wanted) >= 3 and all(re.fullmatch(rf"{lab}/.*:1\.2\.3-[\d.]+", name) for name in wanted)
        for name in (*wanted, f"{lab}/mini"):
            docker("pull", name)
    node = pool.start("mini", image=f"{lab}/mini", command=[], secret="").wait_until_ready()
    echo = "executable = /opt/htcondor/libexec/busybox\ntransfer_executable = false\narguments = echo published"
    assert node.submit(echo).output() == "published"
    pool.remove("mini")
    docker("rmi", *tags(lab), base, *(f"{base}:{architecture}" for architecture in inits))


@pytest.mark.parametrize("name", ["release", "check"])
def test_a_workflow_is_valid(name):
    workflow = REPO / f".github/workflows/{name}.yaml"
    assert run(conda("actionlint", "actionlint") / "bin/actionlint", workflow).stdout == ""
