"""Nothing of the builder's environment or Docker config reaches an image, and a build behind a proxy works."""

import base64
import hashlib
import json
import os
import secrets
import sys
from contextlib import contextmanager

import pytest

from condorbox.engine import Engine
from condorbox.engine.archives import Recipe
from condorbox.images import bootstrap, recipes
from tests.support import bases, release
from tests.support.images import image
from tests.support.servers import free_port, serving
from tests.support.shell import condorbox, debian_program, docker, run


@pytest.fixture
def password():
    return f"hunter-{secrets.token_hex(8)}"


@pytest.fixture
def proxy(password):
    return f"http://alice:{password}@127.0.0.1:1"


@pytest.fixture
def builder(tmp_path, password, proxy):
    """The variables of someone whose Docker config and environment are full of that password."""
    config = {
        "proxies": {"default": dict.fromkeys(("httpProxy", "httpsProxy", "ftpProxy", "allProxy"), proxy)},
        "auths": {"127.0.0.1:1": {"auth": base64.b64encode(f"alice:{password}".encode()).decode()}},
        "HttpHeaders": {"X-Token": password},
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    return {"DOCKER_CONFIG": str(tmp_path), "http_proxy": proxy, "HTTPS_PROXY": proxy, "API_TOKEN": password}


def holds(archive, password):
    encoded = base64.b64encode(f"alice:{password}".encode()).decode()
    return run("grep", "-aqF", "-e", password, "-e", encoded, archive, check=False).returncode == 0


def saved_with(password, folder, *images):
    """Whether it is in their layers, config, history or labels, or those of the images that they were made from."""
    docker("save", f"--output={folder}/saved.tar", *images)
    steps = {step for name in images for step in docker("history", "-q", name).split()} - {"<missing>"}
    return holds(folder / "saved.tar", password) or password in docker("image", "inspect", *steps)


def test_no_image_holds_the_password_and_none_that_does_is_used_again(repository, builder, password, tmp_path):
    # A runtime of its own, so that no image is in the cache.
    runtime = f"{repository}/runtime:1"
    docker("build", "-q", "-t", runtime, "-", input=f"FROM {image('init', 'musl')}\nLABEL fresh={repository}")
    build = ("build", "--base", bases.image("musl"), "--runtime", runtime, "--repository", repository)

    release.condorbox(*build, "--role", "head", "--tag", "leaky", commit=release.FIRST, env=os.environ | builder)
    assert saved_with(password, tmp_path, f"{repository}/head:leaky")
    condorbox(*build, "--tag", "clean", env=os.environ | builder)
    assert not saved_with(password, tmp_path, *(f"{repository}/{role}:clean" for role in recipes.ROLES))


def test_a_build_step_gets_the_proxy_but_does_not_keep_it(repository, builder, proxy, password, tmp_path, monkeypatch):
    """As the step that installs HTCondor has to, where Debian comes from a registry."""
    digest = hashlib.sha256(f"{proxy} {proxy}".encode()).hexdigest()
    step = f'FROM {bases.image("musl")}\nRUN printf %s "$http_proxy $https_proxy" | sha256sum | grep {digest}\n'
    monkeypatch.setenv("DOCKER_CONFIG", builder["DOCKER_CONFIG"])
    engine = Engine()
    engine.tag(engine.build(Recipe(step, {}).context(), engine.platform, str), f"{repository}/step:1")
    assert not saved_with(password, tmp_path, f"{repository}/step:1")


@contextmanager
def real_proxy(folder, password):
    port = free_port()
    (folder / "proxy.conf").write_text(f"Listen 127.0.0.1\nPort {port}\nBasicAuth alice {password}\n")
    command = [debian_program("tinyproxy-bin", "tinyproxy"), "-d", "-c", folder / "proxy.conf"]
    with serving(command, folder / "proxy.log", "Accepting connections"):
        yield f"http://alice:{password}@127.0.0.1:{port}"


@pytest.mark.packaging
def test_debian_is_bootstrapped_through_a_proxy_and_does_not_keep_it(password, tmp_path):
    code = "import pathlib, sys; from condorbox.images import bootstrap; "
    code += f"bootstrap.root_file_system(pathlib.Path(sys.argv[1]), 'bookworm', '{bases.ARCHITECTURE}', [], print)"
    mirror = bootstrap.mirror()
    with real_proxy(tmp_path, password) as url:
        (tmp_path / "apt.conf.host").write_text(f'Acquire::http::Proxy "{url}";\nAcquire::https::Proxy "{url}";\n')
        variables = {"APT_CONFIG": str(tmp_path / "apt.conf.host"), "http_proxy": url, "https_proxy": url}
        said = run(sys.executable, "-c", code, tmp_path, env=os.environ | variables).stdout
    assert mirror.split("/")[2].rpartition("@")[2] in (tmp_path / "proxy.log").read_text()
    assert holds(tmp_path / "apt.conf", password)
    assert not holds(tmp_path / "root.tar", password) and password not in said
