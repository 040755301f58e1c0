"""Until a few seconds after a job's start, condor_ssh_to_job fails with no cause, and condor_tail waits in silence,
even for a held job. Both wait for minutes on a worker that does not answer. So libexec/launch runs this first.

Fault of: HTCondor 25.14.1
Shown by: tests/wrappers/test_shell.py::test_a_job_that_cannot_be_entered_says_why
"""

import re
import subprocess
import sys
import time
from collections.abc import Sequence

from condorbox.rules.messages import Problem, say
from entrypoint.condor.phrases import Phrase
from entrypoint.system import paths, processes
from entrypoint.wrappers import workaround_outside_tail, workaround_repeated_tail
from entrypoint.wrappers.workaround_outside_tail import IDLE, RUNNING, JobFiles

SECONDS = 10
TAKES_A_VALUE = re.compile(r"--?(ssh|sh|k|m).*")


def _job_in(words: Sequence[str]) -> int | None:
    """The position of the job's number. None if there is no number, or the job is in another queue."""
    for place, word in enumerate(words):
        if re.fullmatch(r"--?(p.*|n|na.*)", word):
            break
        if not word.startswith("-") and not (place and TAKES_A_VALUE.fullmatch(words[place - 1])):
            return place if re.fullmatch(r"[0-9]+(\.[0-9]+){0,2}", word) else None
    return None


def _wait_for_the_starter(job: str, worker: str) -> bool:
    """Return whether the starter answers."""
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        # A starter refuses these options before it has done anything.
        probe = [str(paths.LIBEXEC / "condor_ssh_to_job"), "-keygen-options", "'", job]
        try:
            done = subprocess.run(probe, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS)
        except subprocess.TimeoutExpired:
            raise Problem(f"job {job} is on {worker}, which does not answer. Try again, or run doctor") from None
        if Phrase.NOT_YET.text.encode() not in done.stderr:
            return True
        time.sleep(0.3)
    return False


def _check(job: JobFiles, number: str, *, waits: bool) -> None:
    if job.status not in (IDLE, RUNNING):
        raise Problem(f"job {job.id} is not running. See why with: condorbox-node doctor {job.id}")
    if re.fullmatch(r"\d+\.\d+\.0*[1-9]\d*", number):  # config.d/56-workaround-parallel-reconnect.conf says why
        raise Problem(f"HTCondor can enter only the first node of a parallel job. Name {job.id}.0")
    if not (job.status == RUNNING and _wait_for_the_starter(number, job.worker)) and not waits:
        raise Problem(f"job {job.id} has not started, or its worker is away. Add -auto-retry to wait for it")


def run(tool: str, *words: str) -> None:
    if (place := _job_in(words)) is not None and (job := JobFiles.find(words[place])):
        if tool == "condor_tail" and job.status == RUNNING and job.is_in_place:
            workaround_outside_tail.show(job, [*words[:place], *words[place + 1 :]])
            return
        options = words if tool == "condor_tail" else words[:place]
        _check(job, words[place], waits=any(re.match("--?a", word) for word in options))
    arguments = workaround_repeated_tail.mended(words) if tool == "condor_tail" else words
    processes.become([str(paths.LIBEXEC / tool), *arguments], processes.original_environment())


if __name__ == "__main__":
    try:
        run(*sys.argv[1:])
    except Problem as problem:
        say(str(problem))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
