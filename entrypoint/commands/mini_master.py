"""The mini image's condor_master: start the pool, by default in the background."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from condorbox.rules.messages import Problem, say, warn
from entrypoint.condor import tools
from entrypoint.system import paths, processes

OUTPUT = paths.LOG / "condorbox.log"
SECONDS = 60
# The command line of a start, with or without its command, and of the supervisor that it becomes.
STARTED = rb"\0-m\0entrypoint(\0minicondor|\.commands\.supervise)?\0$"


def run(*options: str) -> int:
    # HTCondor takes any start of an option's name, and logging to the terminal keeps it in the foreground.
    for option in options:
        if len(option) < 2 or not any(name.startswith(option) for name in ("-foreground", "-terminal", "-background")):
            raise Problem(f"this condor_master takes only -f, -t and -b. Remove {option}, and set that in the config")
    if any(option[1] != "b" for option in options):
        processes.become([str(paths.NODE), "minicondor"], processes.original_environment())
    if not (started := _started()):
        return _in_the_background()
    say("HTCondor has been started already")
    _wait(started.exists)
    if not started.exists():
        raise Problem("HTCondor has ended meanwhile. Run condor_master again")
    return 0


def _started() -> Path | None:
    """The /proc folder of a start that is under way, or done."""
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if re.search(STARTED, command.read_bytes()):
                return command.parent
    return None


def _wait(is_running: Callable[[], bool]) -> None:
    """Wait until a job can be submitted."""
    deadline = time.monotonic() + SECONDS
    while is_running() and not tools.answers("schedd"):
        if time.monotonic() > deadline:
            warn(f"the schedd has not answered in {SECONDS} s. Read the logs in {paths.LOG}")
            return
        time.sleep(0.05)


def _in_the_background() -> int:
    """The pool keeps none of our caller's files open, since the caller may wait for their end."""
    paths.LOG.mkdir(parents=True, exist_ok=True)
    output = os.open(OUTPUT, os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o644)
    earlier = os.fstat(output).st_size
    pool = subprocess.Popen(
        [paths.NODE, "minicondor"],
        env=processes.original_environment(),
        stdout=subprocess.DEVNULL,  # a copy of the daemons' logs
        stderr=output,
        start_new_session=True,
    )
    _wait(lambda: pool.poll() is None)
    sys.stderr.buffer.write(os.pread(output, os.fstat(output).st_size, earlier))
    return pool.returncode or 0
