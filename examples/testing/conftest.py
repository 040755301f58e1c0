import subprocess

import pytest


@pytest.fixture(scope="session", autouse=True)
def pool():
    """condor_master returns once jobs can be submitted. The pool ends with the container."""
    subprocess.run(["condor_master"], check=True)
