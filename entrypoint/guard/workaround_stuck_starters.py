"""A starter on a worker that has lost its own address waits minutes to reach its startd, and does nothing meanwhile.

So its job runs on past its lease, while the submit node runs it again elsewhere. We end it in time.

Fault of: HTCondor 25.14.1
Shown by: tests/recovery/test_lost_workers.py::test_a_worker_that_is_cut_off_ends_each_job_by_its_lease
"""

import errno
import socket
import time
from collections.abc import Callable, Collection, Sequence
from typing import NoReturn

from condorbox.rules.messages import say
from entrypoint.condor import addresses, tools
from entrypoint.guard import jobs
from entrypoint.guard.jobs import RunningJob

PERIOD = 2
EARLY_SECONDS = 15  # the lease runs from the starter's last report, and we look only now and then


def _is_ours(host: str) -> bool:
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.bind((host, 0))
    except OSError as error:
        return error.errno != errno.EADDRNOTAVAIL
    return True


def watch(running: Callable[[], Sequence[RunningJob]], own_uids: Collection[int]) -> NoReturn:
    seen_at, was_ours = time.monotonic(), set[str]()  # an address may also be one that is forwarded to us
    ended = set[RunningJob]()
    while True:
        time.sleep(PERIOD)
        address = tools.local_address("startd") if running() else None
        if not (host := addresses.endpoint(address or "").rpartition(":")[0].strip("[]")):
            seen_at = time.monotonic()
        elif _is_ours(host):
            seen_at, was_ours = time.monotonic(), {host}
        elif host in was_ours:
            away = time.monotonic() - seen_at
            # A job with no lease may run again at once, if another worker takes our address.
            due = {job for job in running() if away > job.lease - EARLY_SECONDS}
            for job in due - ended:
                say(f"ending job {job.id}: this worker has lost its address, and the job will run again elsewhere")
                jobs.kill_starters([job.starter])
                jobs.kill([job], own_uids)
            ended = due
