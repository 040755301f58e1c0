"""A startd with no job exits at once when it is stopped, and leaves its idle claims for the schedd to trip over.

Fault of: HTCondor 25.14.1
Shown by: tests/stopping/test_drain.py::test_a_stopped_worker_gives_back_the_claims_of_a_finished_parallel_job
"""

from entrypoint.condor import tools
from entrypoint.system import processes


def give_back(startd: str) -> None:
    if not any(processes.find("condor_starter")):
        tools.run("condor_vacate", "-addr", startd, timeout=2)
