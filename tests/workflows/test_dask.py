"""Upstream dask-jobqueue, with the submit node and the workers on different distributions."""

import pytest

from tests.support.pools import Pool
from tests.support.science import assert_dask_example_works
from tests.support.shell import wait_for

pytestmark = pytest.mark.science

CLUSTER = """
import glob, subprocess, time
from dask.distributed import Client
from dask_jobqueue import HTCondorCluster
options = dict(cores=1, memory="1GB", disk="100MB") | dict({options})
with HTCondorCluster(**options) as cluster, Client(cluster) as client:
    cluster.scale(jobs=1)
    {body}
"""


@pytest.fixture(scope="module")
def site():
    with Pool("el9dask") as pool:
        pool.start("submit", base="openmpi5")
        yield pool.up()


@pytest.fixture
def submit(site):
    return site["submit"]


def python(submit, code):
    folder = submit.folder({"client.py": code})
    return folder, submit.as_user(f"cd {folder}; python3 client.py")


def test_scale_compute_and_adapt_to_zero(submit):
    assert_dask_example_works(submit)


def test_security_and_the_common_options(pool):
    submit = pool.up(1)["submit"]
    options = (
        'security=True, cores=2, processes=2, interface="eth0", local_directory="$TMPDIR", log_directory="kept", '
        'job_script_prologue=["export GREETING=hello"], job_extra_directives={"priority": 5}, '
        'worker_extra_args=["--resources", "TOKEN=1"]'
    )
    body = (
        "client.wait_for_workers(2, timeout=90); import os; "
        'print(cluster.scheduler_address[:4], client.submit(os.getenv, "GREETING", resources={"TOKEN": 1}).result())'
    )
    assert python(submit, CLUSTER.format(options=options, body=body))[1] == "tls: hello"
    wait_for("an empty queue", lambda: not submit.as_user("condor_q -af ClusterId"))


def test_the_user_is_told_when_workers_lack_the_clients_python(submit):
    body = (
        'ask = lambda: subprocess.getoutput("condor_q -held -af HoldReason")\n'
        "    for _ in range(300): ask() or time.sleep(0.3)\n"
        '    print(subprocess.getoutput("condorbox-node doctor"))'
    )
    folder, said = python(submit, CLUSTER.format(options='python="/opt/other/bin/python"', body=body))
    assert "needs the client's Python" in said and "dask-logs/worker-" in said
    assert "/opt/other/bin/python: not found" in submit.as_user(f"cat {folder}/dask-logs/*.err")
