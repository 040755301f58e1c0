"""The job commands on a pool of `condorbox up`, beside tuned Slurm. Each side has four slots."""

import random
import re
import shlex
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from benchmarks import slurm
from benchmarks.latency import spread, timed, verdict
from tests.support import bases
from tests.support.local import Local
from tests.support.nodes import NODE
from tests.support.pools import Pool
from tests.support.shell import wait_for

Shell = Callable[[str], str]  # runs a bash script in a container, and returns what it prints
Row = list[str]

USER, OTHER_USER, UID = "alice", "bob", 1234
SAMPLES = 5  # of one command, in each round
IDLE_SECONDS = 4  # by then a slot that was kept for the next command has been given back
FEW, MANY = 200, 100_000  # tasks
TIMES_SRUN, HOST_ADDS, TIMES_FASTER, SUBMIT_SECONDS, LIST_SECONDS, LIST_MB = 3, 0.3, 5, 10, 2, 200
SPOOL, HISTORY_BYTES = "/var/lib/htcondor/spool", 20_000_000
INDEX = "/var/lib/htcondor/history-index.sqlite"
PYTHON = "/usr/bin/python3"  # the base's

# It prints when the command began and ended. What the command prints is left out.
CLOCK = 'clock() { local began=$EPOCHREALTIME; "$@" >/dev/null; echo $began $EPOCHREALTIME; }'
PEAK_KB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Ours:
    def __init__(self, local: Local, folder: Path) -> None:
        self.local, self.folder = local, folder

    def sh(self, script: str, user: str = USER) -> str:
        script = f"cd {shlex.quote(str(self.folder))}; {script}"
        return self.local.submit.run(NODE, "shell", "--user", user, "bash", "-ec", script, check=True).stdout.strip()

    def run_from_the_host(self) -> float:
        return timed(lambda: self.local("run", "--user", USER, "true", cwd=self.folder))


@contextmanager
def our_pool(pool: Pool, *more: str) -> Iterator[Ours]:
    local, folder = Local(pool.id), pool.owned_folder("shared", UID)
    options = ["--base", bases.image("debian12"), "--internal", "--share", folder, "--workers=2", "--env=NUM_CPUS=2"]
    try:
        local("up", *options, f"--user={USER}:{UID}", f"--user={OTHER_USER}:{UID + 1}", *more)
        yield Ours(local, folder)
    finally:
        local("down", "--delete", check=False)


def clocked(sh: Shell, script: str) -> list[float]:
    """The seconds of each command that the script gives to `clock`, timed inside the container."""
    return [float(end) - float(start) for start, end in map(str.split, sh(f"{CLOCK}\n{script}").splitlines())]


def back_to_back(sh: Shell, command: str) -> list[float]:
    return clocked(sh, command + f"; clock {command}" * SAMPLES)


def idle_pause() -> float:
    """It ends at a random phase of the second, since HTCondor's timers count whole seconds."""
    return IDLE_SECONDS + random.random()


def after_a_pause(sh: Shell, command: str) -> list[float]:
    return clocked(sh, "; ".join(f"sleep {idle_pause():.3f}; clock {command}" for _ in range(SAMPLES)))


def from_the_host(ours: Ours, pause: Callable[[], float]) -> list[float]:
    ours.run_from_the_host()
    samples = []
    for _ in range(SAMPLES):
        time.sleep(pause())
        samples.append(ours.run_from_the_host())
    return samples


def at_most(title: str, samples: Sequence[float], limit: float, digits: int = 1) -> Row:
    return [title, spread(samples, digits), verdict(f"{limit:g}", statistics.median(samples) <= limit)]


def one_command(ours: Ours, theirs: Shell, rounds: int) -> Iterator[Row]:
    for when, sample, pause in (
        ("back to back", back_to_back, lambda: 0),
        ("after a pause", after_a_pause, idle_pause),
    ):
        inside, srun, host = list[float](), list[float](), list[float]()
        for _ in range(rounds):
            inside += sample(ours.sh, "condorbox run true")
            srun += sample(theirs, "srun true")
            host += from_the_host(ours, pause)
        ratio = statistics.median(inside) / statistics.median(srun)
        target = verdict(f"{TIMES_SRUN} times as long, and is {ratio:.1f}", ratio <= TIMES_SRUN)
        yield [f"One command, {when}", spread(inside, 2), spread(srun, 2), target]
        added = statistics.median(host) - statistics.median(inside)
        target = verdict(f"to add {HOST_ADDS} s, and adds {added:.2f}", added <= HOST_ADDS)
        yield ["The same from the pool's machine", spread(host, 2), "", target]


def slurms_array(theirs: Shell) -> list[float]:
    return clocked(theirs, f"clock sbatch --wait --array=1-{FEW} --wrap=true")


def few_tasks(ours: Ours, theirs: Shell, rounds: int) -> Iterator[Row]:
    sweep, array = list[float](), list[float]()
    for _ in range(rounds):
        sweep += clocked(ours.sh, f"clock eval 'condorbox wait $(condorbox submit --array 1-{FEW} -- true)'")
        array += slurms_array(theirs)
    ratio = statistics.median(array) / statistics.median(sweep)
    target = verdict(f"{TIMES_FASTER} times faster, and is {ratio:.1f}", ratio >= TIMES_FASTER)
    yield [f"{FEW} empty tasks", spread(sweep), spread(array), target]


def _submit_many(ours: Ours) -> tuple[float, float]:
    """The submit's seconds, and those of another user's slowest `condor_q`, during it and for 5 s afterwards."""
    (asking := ours.folder / "asking").touch()
    questions = "while [ -e asking ]; do clock condor_q; sleep 0.1; done"
    with ThreadPoolExecutor() as beside:
        answers = beside.submit(clocked, lambda script: ours.sh(script, OTHER_USER), questions)
        try:
            time.sleep(1)
            (seconds,) = clocked(ours.sh, f"clock eval 'condorbox submit --array 1-{MANY} -- true >id'")
            time.sleep(5)
        finally:
            asking.unlink()
    ours.sh("condorbox cancel $(cat id)")
    wait_for("an empty queue", lambda: not ours.sh("condor_q -limit 1 -af ClusterId"), 600)
    return seconds, max(answers.result())


def many_tasks(ours: Ours, rounds: int) -> Iterator[Row]:
    submits, answers = zip(*(_submit_many(ours) for _ in range(rounds)), strict=True)
    yield at_most(f"`submit` of {MANY:,} tasks, s", submits, SUBMIT_SECONDS)
    yield ["Another user's slowest `condor_q` meanwhile, s", spread(answers, 2), ""]


def history_files(record: str, numbers: range) -> Iterator[str]:
    """Copies of one task's record under each of these numbers, as the texts of rotated history files."""
    parts = re.split(r"(?m)(?:(?<=^ProcId = )|(?<= ProcId = )|(?<=^Task = ))\d+", record)
    per_file = HISTORY_BYTES // len(record)
    for first in range(0, len(numbers), per_file):
        yield "".join(str(number).join(parts) for number in numbers[first : first + per_file])


def fill_the_history(ours: Ours) -> str:
    """Make one real task into the first of a sweep of many, and return the sweep's id."""
    job = ours.sh("condorbox submit --array 0-0 -- true")
    ours.sh(f"condorbox wait {job}")
    submit = ours.local.submit

    def its_record() -> str:
        records = re.findall(r"(?ms).*?^\*\*\* [^\n]*\n", submit.sh(f"cat {SPOOL}/history") + "\n")
        return next((record for record in records if f"\nClusterId = {job}\n" in f"\n{record}"), "")

    for age, text in enumerate(history_files(wait_for("its record", its_record), range(1, MANY)), 1):
        name = time.strftime("history.%Y%m%dT%H%M%S", time.gmtime(time.time() - 60 * age))
        submit.sh(f"cd {SPOOL}; cat >draft; chown $(stat -c %u:%g history) draft; mv draft {name}", input=text)
    return job


def wait_until_indexed(ours: Ours, job: str) -> None:
    question = f"SELECT count(*) FROM finished WHERE cluster = {job}"
    code = f"import sqlite3; print(*sqlite3.connect('file:{INDEX}?mode=ro', uri=True).execute('{question}').fetchone())"
    wait_for("the index", lambda: ours.local.submit.run(PYTHON, "-c", code).stdout.strip() == str(MANY), 600)


def long_history(ours: Ours, rounds: int) -> Iterator[Row]:
    wait_until_indexed(ours, fill_the_history(ours))
    for command in ("jobs", "usage"):
        title = f"`{command}` with {MANY:,} finished tasks"
        yield at_most(f"{title}, s", clocked(ours.sh, f"clock condorbox {command}\n" * rounds), LIST_SECONDS, 2)
        peaks = [ours.sh(f"{PYTHON} -c {shlex.quote(PEAK_KB)} condorbox {command}") for _ in range(rounds)]
        yield at_most(f"{title}, MB", [int(peak) * 1024 / 1e6 for peak in peaks], LIST_MB, 0)


def beside_slurm(rounds: int) -> list[Row]:
    with Pool() as pool, our_pool(pool) as ours:
        theirs = slurm.start(pool)
        rows = [*one_command(ours, theirs, rounds), *few_tasks(ours, theirs, rounds)]
    return [["Seconds", "condorbox", "Slurm", "Target"], *rows]


def large_sweeps(rounds: int) -> list[Row]:
    with Pool() as pool, our_pool(pool) as ours:
        return [["", "condorbox", "Target"], *many_tasks(ours, rounds), *long_history(ours, rounds)]
