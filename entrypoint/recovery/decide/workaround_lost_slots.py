"""A schedd that starts with a running parallel job whose slots are gone waits for them for ever.

It looks for them once a minute, but checks the job's lease only as it starts. So once the lease has ended,
stuck_schedd.py restarts the schedd.

Fault of: HTCondor 25.14.1
Shown by: tests/recovery/test_faults.py::test_a_parallel_job_runs_again_when_its_worker_went_while_the_schedd_was_down
"""

from entrypoint.recovery.state import Sign, View


def is_stuck(view: View) -> bool:
    is_late = any(job.universe == 11 and job.status == 2 and job.is_past_its_lease for job in view.queue or ())
    return is_late and bool(view.heard(Sign.SLOT_MISSING))
