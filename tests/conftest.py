import os

import pytest
from hypothesis import settings

from tests.support.pools import Pool

STAND_INS = ["centos7", "el9", "debian11", "debian12", "musl", "nolibc"]
# These take longest, and each begins by building something else. Started late, one would run on alone at the end.
FIRST = ["tests/kubernetes", "tests/pool/test_tensorflow.py", "tests/pool/test_mpi.py"]

# No test goes looking for a registry.
os.environ["CONDORBOX_DEBIAN_FROM"] = "mirror"
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--base", action="append", help="run tests/images on this image instead of the stand-ins")


def pytest_generate_tests(metafunc):
    if "base" in metafunc.fixturenames:
        metafunc.parametrize("base", metafunc.config.getoption("base") or STAND_INS, scope="module")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a pool or the cluster go to one process."""
    for item in items:
        if "cluster" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("cluster"))
        elif "site" in item.fixturenames or "pool" not in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in FIRST])


@pytest.fixture
def pool():
    """An empty pool. The report of a test that fails ends with its nodes' logs."""
    with Pool() as new:
        yield new
        for node in new.nodes.values():
            print(f"==== {node.name} ====", *node.logs().splitlines()[-40:], sep="\n")
