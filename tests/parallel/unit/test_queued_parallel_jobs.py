"""The queue's records, as the schedd leaves them. tests/recovery/test_faults.py has it read the result."""

from entrypoint.parallel import workaround_queued_parallel_jobs

STORED = b"""101 1.0 Job Machine
101 01.-1 Job Machine
103 01.-1 JobUniverse 11
103 01.-1 Args "103 01.-1 JobUniverse 11 \xff"
101 011.-1 Job Machine
103 011.-1 JobUniverse 5
101 11.0 Job Machine
105
101 1.1 Job Mach"""


def test_only_a_parallel_clusters_universe_moves_and_only_once(tmp_path):
    queue = tmp_path / "job_queue.log"
    queue.write_bytes(STORED)
    expected = STORED.replace(b"103 01.-1 JobUniverse 11\n", b"").replace(b"\n", b"\n103 1.0 JobUniverse 11\n", 1)
    for _ in range(2):
        workaround_queued_parallel_jobs.rewrite(queue)
        assert queue.read_bytes() == expected
    assert list(tmp_path.iterdir()) == [queue]
