"""Jobs, tasks and usage as lines for a person. Names, items and reasons are users' text, and are shown as text."""

import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from condorbox.jobs.model import ACTIVE, HELD, STATES, SUCCEEDED, TROUBLED, Failure, Job, Requested, Task, Usage
from condorbox.rules.messages import plain

WIDEST = 40  # of a column that is not the last
NextCommand = Callable[[str], str]


def size(mebibytes: int | None, *, down: bool = False) -> str:
    """As --memory takes it. It is rounded, or rounded down."""
    if mebibytes is None or mebibytes < 1024:
        return "-" if mebibytes is None else f"{mebibytes}M"
    return f"{int(mebibytes / 102.4 + (0.001 if down else 0.5)) / 10:g}G"


def duration(seconds: float) -> str:
    """As --time takes it."""
    minutes, hours = int(seconds // 60), int(seconds // 3600)
    if seconds < 60:
        return f"{round(seconds, 1):g}s"
    return f"{hours}h{minutes % 60:02}m" if hours else f"{minutes}m{int(seconds % 60):02}s"


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    cells = [titles, *([cell if cell.isprintable() else plain(cell) for cell in row] for row in rows)]
    widths = [min(WIDEST, max(map(len, column))) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def counts(job: Job) -> str:
    """Such as "37 succeeded, 3 failed"."""
    states = [state for state in STATES if job.tasks[state]]
    return states[0] if job.count() == 1 else ", ".join(f"{job.tasks[state]:,} {state}" for state in states)


def headline(job: Job) -> str:
    return plain(f"Job {job.id}, {job.name}: {counts(job)}")


def request(asked: Requested) -> str:
    line = plain(f"In {asked.folder}: {shlex.join(asked.words)}")
    return line if len(line) <= 300 else f"{line[:300]}..."


def jobs(listed: Sequence[Job], *, with_users: bool) -> Iterator[str]:
    def row(job: Job) -> list[str]:
        when = time.strftime("%b %d %H:%M", time.localtime(job.submitted))
        longest = duration(job.seconds) if job.seconds or job.peak_memory else "-"
        name = job.name or "-"  # the API keeps another user's to itself
        return [job.id, *[job.user] * with_users, name, when, longest, size(job.peak_memory), counts(job)]

    return table(["JOB", *["USER"] * with_users, "NAME", "SUBMITTED", "TIME", "MEMORY", "TASKS"], map(row, listed))


def tasks(listed: Sequence[Task]) -> Iterator[str]:
    with_items = any(task.item is not None for task in listed)

    def row(task: Task) -> list[str]:
        used = [duration(task.seconds), duration(task.cpu_seconds)] if task.starts else ["-", "-"]
        return [task.id, *[task.item or ""] * with_items, task.state, *used, size(task.peak_memory), task.reason or ""]

    return table(["TASK", *["ITEM"] * with_items, "STATE", "TIME", "CPU", "MEMORY", "REASON"], map(row, listed))


def ending(task: Task) -> str:
    """Such as "12.3 (sample-c) failed: exit code 3"."""
    item, state = f" ({task.item})" * (task.item is not None), "is held" if task.state == HELD else task.state
    return plain(f"{task.id}{item} {state}{f': {task.reason}' * bool(task.reason)}")


def failures(job: Job, shown: Sequence[Failure], command: NextCommand) -> Iterator[str]:
    for failure in shown:
        yield from ("", f"Task {ending(failure.task)}")
        yield from (f"    {plain(line)}" for line in failure.last_lines)
    if shown:
        yield ""
        if (left := job.count(*TROUBLED) - len(shown)) > 0:
            yield f"{left:,} more are listed by: {command(f'jobs {job.id} --failed')}"
        if wrote := next((failure.task for failure in shown if failure.last_lines), None):
            yield f"To read a task's whole stderr:  {command(f'output {wrote.id} --stderr')}"
        if retries := [failure.retry for failure in shown if failure.retry is not None]:
            options = {option.split()[0]: option for option in retries if option}
            yield f"To run the failed tasks again:  {command(' '.join(['retry', job.id, *options.values()]))}"


def advice(job: Job) -> Iterator[str]:
    """For a job that asked for far more than it used. One that failed may not have got far enough to tell."""
    if job.count(*ACTIVE, HELD) or not job.count(SUCCEEDED):
        return
    gain = "less lets more jobs run at once"
    if job.memory and job.peak_memory and job.memory >= max(4 * job.peak_memory, job.peak_memory + 256):
        enough = size(-(-job.peak_memory * 3 // 256) * 128)
        figures = f"{size(job.memory)} of memory, and used at most {size(job.peak_memory)}"
        yield f"Job {job.id} asked for {figures}. Asking for {gain}: try --memory {enough}"
    if job.busy_cpus is not None and job.cpus >= 2 and job.seconds >= 5 and job.busy_cpus < job.cpus / 3:
        figures = f"{job.cpus} CPUs, and kept at most {job.busy_cpus:.1f} busy"
        yield f"Job {job.id} asked for {figures}. Asking for {gain}: try --cpus {int(job.busy_cpus) + 1}"


def usage(listed: Sequence[Usage]) -> Iterator[str]:
    def row(each: Usage) -> list[str]:
        pairs = zip(each[2::2], each[3::2], strict=True)
        return [each.user, f"{each.tasks:,}", *(f"{used:,.2f} of {asked:,.2f}" for used, asked in pairs)]

    yield from table(["USER", "TASKS", "CPU HOURS", "MEMORY GIB-HOURS", "GPU HOURS"], map(row, listed))
    yield from ("", "Each pair is what was used, and what was requested.")
