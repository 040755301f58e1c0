"""A schedd that starts with a running parallel job whose slots are gone waits for them for ever.

It looks for them once a minute, but checks the job's lease only as it starts. So once that has ended,
supervisor/stuck_schedd.py restarts it.

Fault of: HTCondor 25.14.1
Shown by: tests/pool/test_faults.py::test_a_parallel_job_runs_again_when_its_worker_went_while_the_schedd_was_down
"""

from entrypoint.condor import tools

SYMPTOM = b"Dedicated Scheduler:: couldn't find machine"  # in the schedd's log


def is_stuck() -> bool:
    ended = "JobUniverse == 11 && JobStatus == 2 && time() > LastJobLeaseRenewal + JobLeaseDuration"
    return bool(tools.run("condor_q", "-allusers", "-constraint", ended, "-af", "ClusterId").output)
