"""What jobs share, on our pool alone: one large file, and the slots that a parallel job has left."""

from benchmarks.latency import run_jobs, spread, submit, timed, warm_up
from benchmarks.sides import COLUMNS, OURS, Side

READ = "executable = /usr/bin/cksum\\narguments = big\\ntransfer_input_files = big\\nrequest_disk = 400M"
PARALLEL = "universe = parallel\\nmachine_count = 2\\nrequest_cpus = 2"


def sample(name: str) -> tuple[float, float, float]:
    side = Side(name)
    with side.pool:
        warm_up(side)
        side.sh("head -c 300000000 /dev/urandom >big")
        reading = timed(lambda: side.sh(submit(READ, 10) + "condor_wait log"))
        copied = side.sh("awk '/Total Bytes Received/ { sum += $1 } END { print sum / 1e6 }' log")
        side.sh(submit(PARALLEL) + "condor_wait log")
        return reading, float(copied), timed(lambda: run_jobs(side))


def measure(rounds: int) -> list[list[str]]:
    columns = [list(zip(*(sample(name) for _ in range(rounds)), strict=True)) for name in OURS]
    titles = {
        "Ten jobs read one 300 MB file, s": "",
        "Copied for them, MB": "none when shared",
        "A batch job after a parallel one that filled the pool, s": "5.75",
    }
    rows = (
        [title, *(spread(column[n]) for column in columns), target] for n, (title, target) in enumerate(titles.items())
    )
    return [["", *(COLUMNS[name] for name in OURS), "Target"], *rows]
