"""condor_ssh_to_job and condor_tail name no cause when a job waits, fail in a job's first seconds, and wait for
minutes on a worker that does not answer. So libexec/launch runs this first.

Fault of: HTCondor 25.14.1
Shown by: tests/pool/test_shell.py::test_a_job_that_cannot_be_entered_says_why
"""

import re
import subprocess
import sys
import time
from collections.abc import Sequence

from entrypoint.system import paths, processes
from entrypoint.system.messages import Problem, say
from entrypoint.workarounds import outside_tail

SECONDS = 10
TAKES_A_VALUE = re.compile(r"--?(ssh|sh|k|m).*")


def _job_in(words: Sequence[str]) -> int | None:
    """Where its number is. None if there is none, or it is in another queue."""
    for place, word in enumerate(words):
        if re.fullmatch(r"--?(p.*|n|na.*)", word):
            break
        if not word.startswith("-") and not (place and TAKES_A_VALUE.fullmatch(words[place - 1])):
            return place if re.fullmatch(r"[0-9]+(\.[0-9]+){0,2}", word) else None
    return None


def _wait_for_the_starter(job: str, worker: str) -> bool:
    """Say whether it is there."""
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        probe = [str(paths.LIBEXEC / "condor_tail"), "-maxbytes", "1", job]
        try:
            done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS)
        except subprocess.TimeoutExpired:
            raise Problem(f"job {job} is on {worker}, which does not answer. Try again, or run doctor") from None
        if done.returncode == 0 or done.stderr.strip():
            return True
        time.sleep(0.3)
    return False


def run(tool: str, *words: str) -> None:
    if (place := _job_in(words)) is not None and (job := outside_tail.Job.find(words[place])):
        retries = any(word.lstrip("-").startswith("a") for word in words[:place] if word.startswith("-"))
        if job.is_running and job.is_in_place and tool == "condor_tail":
            outside_tail.show(job, [*words[:place], *words[place + 1 :]])
            return
        if not (job.is_running and _wait_for_the_starter(words[place], job.worker)) and not retries and job.may_start:
            raise Problem(f"job {job.id} has not started, or its worker is away. Add -auto-retry to wait for it")
    processes.become([str(paths.LIBEXEC / tool), *words], processes.original_environment())


if __name__ == "__main__":
    try:
        run(*sys.argv[1:])
    except Problem as problem:
        say(str(problem))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
