"""examples/compose, through pytest-docker."""

import secrets

import pytest

from tests.support.images import TAG, image
from tests.support.nodes import parallel_hosts
from tests.support.pools import Container
from tests.support.sharing import Visitor, give
from tests.support.shell import REPO, conda, condorbox, docker, remove_containers

pytestmark = pytest.mark.packaging


@pytest.fixture(scope="module")
def docker_compose_file():
    return [str(REPO / "examples/compose" / name) for name in ("compose.yaml", "share.yaml")]


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    return give(tmp_path_factory.mktemp("share"), 1500)


@pytest.fixture(scope="module")
def docker_compose_project_name():
    return f"cbtest-{secrets.token_hex(4)}"


@pytest.fixture(scope="module")
def docker_compose_command(tmp_path_factory, share):
    password = tmp_path_factory.mktemp("compose") / "poolpasswd"
    condorbox("secret", password)
    repository = image("head", "musl").rpartition("/")[0]
    program = next(path for path in conda("compose", "docker-compose").rglob("docker-compose") if path.is_file())
    sharing = f"CONDORBOX_SHARE={share} CONDORBOX_USER=alice:1500:1500"
    return (
        f"{sharing} CONDORBOX_REPOSITORY={repository} CONDORBOX_TAG={TAG} CONDORBOX_PASSWORD_FILE={password} {program}"
    )


@pytest.fixture(scope="module")
def docker_setup():
    return ["up -d"]  # if this also waited and failed, pytest-docker would not clean up


@pytest.fixture
def label(docker_services, docker_compose_project_name):
    project = f"com.docker.compose.project={docker_compose_project_name}"
    yield project
    remove_containers(project)  # `compose down` would stop them together


def test_the_compose_example(docker_services, label, share):
    def containers(*filters):
        return docker("ps", "-q", f"--filter=label={label}", *filters).split()

    docker_services.wait_until_responsive(lambda: len(containers("--filter=health=healthy")) == 4, timeout=120, pause=1)
    submit = Container(*containers("--filter=label=com.docker.compose.service=submit"), "submit")
    assert submit.example("hello", "hello.sub").output("hello.out") == "hello world"
    assert len(set(parallel_hosts(submit, cpus=1))) == 2
    Visitor(submit, "alice", 1500, share, share).script("touch made; echo 42 >~/result.txt").wait()
    assert submit.as_user("cat result.txt") == "42"
    assert [path.stat().st_uid for path in share.glob("*/made")] == [1500]
