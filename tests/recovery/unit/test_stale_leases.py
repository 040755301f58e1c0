"""The queue's records, as the schedd leaves them. test_faults.py has it read the result."""

from entrypoint.recovery import workaround_stale_leases

STORED = b"""101 1.0 Job Machine
103 1.0 JobStatus 2
103 1.0 LastJobLeaseRenewal 1700000001
103 2.0 JobStatus 2
103 2.0 LastJobLeaseRenewal 1700000002
103 2.0 JobStatus 5
103 2.0 Args "103 2.0 JobStatus 2 \xff"
103 3.0 LastJobLeaseRenewal 1700000900
103 3.0 JobStatus 2
103 4.0 JobStatus 2
103 4.0 LastJobLeaseRenewal 1700000000
103 1.0 LastJobLeaseRenewal 1700000003
105
103 1.0 LastJobLeaseRenewal 17000"""


def test_only_the_last_schedds_renewals_of_running_jobs_change(tmp_path):
    queue = tmp_path / "job_queue.log"
    queue.write_bytes(STORED)
    workaround_stale_leases.renew(queue, since=1700000000, at=1700000500)
    assert queue.read_bytes() == STORED.replace(b"1700000001", b"1700000500").replace(b"1700000003", b"1700000500")
