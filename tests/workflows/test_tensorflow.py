"""Real TensorFlow on a stand-in with the layout of its image."""

import pytest

from tests.support import bases

# In one process, so that no second one waits while this big base is built.
pytestmark = [pytest.mark.science, pytest.mark.xdist_group("test_tensorflow")]


@pytest.mark.parametrize("way", ["built", "injected"])
def test_inverting_a_matrix(pool, way):
    if way == "built":
        pool.start("worker", base="tensorflow")
    else:
        pool.once(options=[pool.volume("runtime", "/docker-init")], role="init")
        command = ["/docker-init/htcondor/start_condor_wn.sh", "head"]
        pool.start(
            "worker", image=bases.image("tensorflow"), command=command, options=[pool.volume("runtime", "/docker-init")]
        )
    report = pool.up(0)["submit"].example("tensorflow", "invert.sub").output("invert.out").splitlines()
    assert report[0] == "GPUs: none" and report[1].endswith("CPU:0")
    assert float(report[2].split()[-1]) < 1e-6
