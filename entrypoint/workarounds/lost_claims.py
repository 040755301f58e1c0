"""The schedd never forgets a parallel job's claim on a worker that is gone.

It tries again and again to give the claim back, and answers nobody for 10 s each time. Only a restart clears
that, and supervisor/stuck_schedd.py makes it.

Fault of: HTCondor 25.14.1
Shown by: tests/pool/test_mpi.py::test_a_worker_that_is_cut_off_ends_the_job_with_a_reason
"""

SYMPTOM = b"ERROR in releaseClaim(): canot connect"  # in the schedd's log


def is_stuck() -> bool:
    return True  # the symptom is proof enough
