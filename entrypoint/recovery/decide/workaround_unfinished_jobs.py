"""A WAIT_FOR_ALL parallel job that loses a node after node 0 has ended counts as completed, without that node's output.

Its event log does not say that it has ended, so whoever follows that log still waits.
config.d/56-workaround-parallel-unfinished.conf keeps the job in the queue, and we make it idle again.

Fault of: HTCondor 25.14.1
Shown by: tests/parallel/test_parallel.py::test_a_parallel_job_runs_again_when_it_loses_a_node_after_node_0_has_ended
"""

from collections.abc import Iterator

from entrypoint.recovery.state import Action, RunAgain, View


def decide(view: View) -> Iterator[Action]:
    """Only a cluster's first job hears from the shadow."""
    unfinished = (job.id.partition(".") for job in view.queue or () if job.is_unfinished)
    return (RunAgain(cluster) for cluster, _, process in unfinished if process == "0")
