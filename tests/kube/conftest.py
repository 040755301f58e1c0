import pytest

from tests.support.kube import Cluster, Namespace


@pytest.fixture(scope="package")
def cluster():
    """It is removed after these tests, since even an idle one slows the others."""
    with Cluster() as new:
        yield new.wait_until_ready()


@pytest.fixture
def namespace(cluster):
    """The report of a test that fails ends with its pods' logs."""
    new = Namespace(cluster)
    yield new
    print(new.report())
    new.close()
