"""Once a parallel job's process has ended, its starter's updates no longer name the node, and the shadow drops them.

An update that is sent while our hook runs would take the guard's last report with it. So the guard also writes that
peak straight to the queue, as HTCondor lets any parallel job do.

Fault of: HTCondor 25.14.1
Shown by: tests/guard/test_usage.py::test_a_parallel_jobs_last_peak_counts_when_an_update_follows_it
"""

from entrypoint.guard.jobs import RunningJob


def request(job: RunningJob, peak: int) -> str:
    """A line for the starter. Only the first node sends it, since any other would overwrite that node's figure."""
    return f"set_job_attr PeakMemory {peak}\n" if job.is_first_node else ""
