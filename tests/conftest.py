import os
import re
import secrets

import pytest
from hypothesis import settings

from tests.support.images import SCRATCH, image, tags
from tests.support.local import Local
from tests.support.parts import PARTS, in_part
from tests.support.pools import Pool
from tests.support.shell import condorbox, docker

STAND_INS = ["debian12", *in_part("bases", "centos7", "el9", "debian11", "musl", "nolibc")]
# These take longest. Started late, one would run on alone at the end.
FIRST = [
    "kube/",
    "engine/",
    "mpi/test_torch",
    "workflows/test_tensorflow",
    "scheduling/test_jobs",
    "security/test_privileges",
    "web/test_two_users",
    "promises/",
    "mpi/",
    "recovery/test_faults",
    "stopping/",
]

# No test goes looking for a registry.
os.environ["CONDORBOX_DEBIAN_FROM"] = "mirror"
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


def pytest_configure(config):
    for part in (*PARTS, "quick"):
        config.addinivalue_line("markers", f"{part}: see docs/development/contributing.md")


def pytest_addoption(parser):
    parser.addoption("--base", action="append", help="run tests/images on this image instead of the stand-ins")


def pytest_generate_tests(metafunc):
    if "base" in metafunc.fixturenames:
        metafunc.parametrize("base", metafunc.config.getoption("base") or STAND_INS, scope="module")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not any(map(item.get_closest_marker, PARTS)):
            item.add_marker(pytest.mark.quick)
        if shared := what_it_shares(item):
            item.add_marker(pytest.mark.xdist_group(shared))
    items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{path}") for path in FIRST])


def what_it_shares(item):
    """Tests that share the cluster, or their file's `site`, go to one process."""
    if "cluster" in item.fixturenames:
        return "cluster"
    chosen = item.callspec.params if hasattr(item, "callspec") else {}
    if "site" in item.fixturenames or item.path.parent.name == "unit" or item.path.stem.endswith("_values"):
        return re.sub(r"\W", "_", f"{item.path.stem} {chosen.get('site') or chosen.get('base', '')}".strip())
    return None


@pytest.fixture
def pool():
    """An empty pool. The report of a test that fails ends with its nodes' logs."""
    with Pool() as new:
        yield new
        for node in new.nodes.values():
            print(f"==== {node.name} ====", *node.logs().splitlines()[-40:], sep="\n")


@pytest.fixture
def name():
    """For a pool of `condorbox up`, whose images on the musl stand-in are already built."""
    image("head", "musl")
    chosen = f"cbtest-{secrets.token_hex(4)}"
    yield chosen
    condorbox("down", "--name", chosen, "--delete")


@pytest.fixture
def local(name):
    """The report of a test that fails ends with the submit node's log."""
    yield (pool := Local(name))
    print(*pool("logs", "submit", check=False).stdout.splitlines()[-150:], sep="\n")


@pytest.fixture
def repository():
    """A name for this test's images, with the runtime already built."""
    image("init", "musl")
    return f"{SCRATCH}{secrets.token_hex(4)}"


def pytest_sessionfinish(session):
    """Not after each test: removing an image takes its untagged parents, which a build may just have found cached."""
    uses_docker = not all("/unit" in argument for argument in session.config.args)
    if uses_docker and not hasattr(session.config, "workerinput") and (made := tags(f"{SCRATCH}*", check=False)):
        docker("rmi", *made, check=False)
