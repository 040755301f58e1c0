"""Finding the engine, and its errors."""

import json
import os
import re
import socket

import pytest

from condorbox.engine import Engine, connection
from tests.support import bases
from tests.support.shell import condorbox, docker

CHOOSING = ("DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST")


def test_the_engine_is_where_its_own_command_would_look(tmp_path, monkeypatch):
    def found():
        return connection.address()["base_url"].removeprefix("unix://")

    for name in CHOOSING:
        monkeypatch.delenv(name, raising=False)
    for name in ("DOCKER_CONFIG", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setattr(connection, "SOCKETS", connection.SOCKETS[1:])  # as on a machine with no Docker
    (tmp_path / "podman").mkdir()
    with socket.socket(socket.AF_UNIX) as podman:
        podman.bind(str(tmp_path / "podman/podman.sock"))
    assert found() == f"{tmp_path}/podman/podman.sock"

    docker("context", "create", "lab", "--docker=host=unix:///context")
    chosen = {"CONTAINER_HOST": "unix:///podman", "DOCKER_CONTEXT": "lab", "DOCKER_HOST": "unix:///docker"}
    for (name, value), path in zip(chosen.items(), ("/podman", "/context", "/docker"), strict=True):
        monkeypatch.setenv(name, value)
        assert found() == path


@pytest.mark.parametrize("name", CHOOSING)
def test_an_engine_behind_ssh_is_refused_with_the_way_to_use_that_machine(tmp_path, name):
    theirs = {key: value for key, value in os.environ.items() if key not in CHOOSING} | {"DOCKER_CONFIG": str(tmp_path)}
    (tmp_path / "config.json").write_text("{}")
    chosen = "ssh://ann@127.0.0.1:1"
    if name == "DOCKER_CONTEXT":
        docker("context", "create", "lab", f"--docker=host={chosen}", env=theirs)
        chosen, setting = "lab", "Docker's context lab"
    else:
        setting = name
    done = condorbox("up", "--share", tmp_path, env=theirs | {name: chosen}, check=False)
    assert done.returncode == 1
    assert re.fullmatch(f"condorbox: {setting} leads by ssh to .*Run condorbox there.*login URL\n", done.stderr)


@pytest.mark.parametrize("setting", [{"credsStore": "gone"}, {"credHelpers": {"127.0.0.1:1": "gone"}}])
def test_a_missing_credential_helper_is_named(tmp_path, setting):
    (tmp_path / "config.json").write_text(json.dumps(setting))
    theirs = os.environ | {"DOCKER_CONFIG": str(tmp_path)}
    done = condorbox("build", "--base", "127.0.0.1:1/lab:1", env=theirs, check=False)
    assert done.returncode == 1
    assert re.fullmatch("Pulling .*\ncondorbox: docker-credential-gone not installed.*config.json\n", done.stderr)


def test_an_image_that_was_built_on_ours_is_not_taken_for_it(repository):
    engine, label = Engine(), f"org.condorbox.test.made={repository}"
    ours = engine.configure(bases.image("musl"), [f"LABEL {label}"])
    engine.tag(ours, f"{repository}/ours:1")
    engine.tag(engine.configure(ours, ["ENV THEIRS=1"]), f"{repository}/theirs:1")
    assert engine.image(f"{repository}/theirs:1").id != ours == engine.labelled(label)
