"""Find what a job has made or changed in its sandbox. libexec/job-hook runs this under the job's account.

Before the job, it notes the inputs. After it, it links each new or changed file into ../user/results, whose contents
the starter sends. That folder gets its name last, so a job whose results could not be gathered is held.

It runs twice for each such job, so it imports next to nothing.
"""

import marshal
import os
import stat
import sys
from collections.abc import Iterator, Mapping

# Each input is made this much older, so that any write changes its time, however coarse the file system's clock.
BACKDATE_NANOSECONDS = 2 * 10**9
HTCONDORS = ("_condor_", ".condor_", ".job.ad", ".machine.ad", ".update.ad", ".execution_overlay.ad", ".chirp.config")
# The sandbox is also TMPDIR. These begin the names of the private folders that mktemp and its like make there.
TEMPORARY = ("tmp", "Rtmp", "pymp-", "torchelastic_", "ompi.", "prte.", "prted.", "prterun.", ".mpi-")
Stamp = tuple[int, int, int]


def _stamp(facts: os.stat_result) -> Stamp:
    return facts.st_ino, facts.st_size, facts.st_mtime_ns


def _is_the_jobs(entry: os.DirEntry[str]) -> bool:
    """Of an entry at the top of the sandbox."""
    if entry.name.startswith(HTCONDORS) or entry.path == os.environ.get("X509_USER_PROXY"):
        return False
    is_private_folder = entry.stat(follow_symlinks=False).st_mode == stat.S_IFDIR | 0o700
    return entry.name != "dask-scratch-space" and not (is_private_folder and entry.name.startswith(TEMPORARY))


def _entries(sandbox: str, *, deep: bool) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each with its path in the sandbox. A folder comes before its contents."""
    pending = list(filter(_is_the_jobs, os.scandir(sandbox)))
    while pending:
        entry = pending.pop()
        if deep or not entry.is_dir():
            yield entry.path[len(sandbox) + 1 :], entry
            if entry.is_dir(follow_symlinks=False):
                pending += os.scandir(entry)


def note_inputs(sandbox: str, *, deep: bool) -> dict[str, Stamp]:
    inputs = {}
    for name, entry in _entries(sandbox, deep=deep):
        facts = entry.stat(follow_symlinks=False)
        os.utime(entry, ns=(facts.st_atime_ns, facts.st_mtime_ns - BACKDATE_NANOSECONDS), follow_symlinks=False)
        inputs[name] = _stamp(os.lstat(entry))
    return inputs


def gather(sandbox: str, inputs: Mapping[str, Stamp], target: str, *, deep: bool, hard: bool) -> list[str]:
    """Return the links that HTCondor cannot send: those that lead to a folder, or nowhere.

    A file that goes to a URL needs a hard link. The others do without, since a hard link counts as disk used.
    """
    left_out = []
    os.mkdir(target)
    for name, entry in _entries(sandbox, deep=deep):
        facts, place = entry.stat(follow_symlinks=False), os.path.join(target, name)
        if entry.is_dir(follow_symlinks=False):
            if name not in inputs:
                os.makedirs(place, stat.S_IMODE(facts.st_mode) | 0o700)
        elif entry.is_file() and inputs.get(name) != _stamp(facts):
            os.makedirs(os.path.dirname(place), exist_ok=True)
            (os.link if hard and not entry.is_symlink() else os.symlink)(entry.path, place)
        elif entry.is_symlink() and name not in inputs:
            left_out.append(name)
    return left_out


def _tell(sandbox: str, text: str) -> None:
    """In the job's error file, if it has one."""
    if os.path.isfile(errors := os.path.join(sandbox, "_condor_stderr")):
        with open(errors, "a") as file:
            file.write(f"condorbox: {text}\n")


def main(when: str, which: str, links: str = "") -> None:
    with open("/proc/self/comm", "w") as name:
        name.write("job-hook")  # or the guard would take this process for the job's
    sandbox, deep = os.environ["_CONDOR_SCRATCH_DIR"], which == "all"
    if when == "starting":
        noted = note_inputs(sandbox, deep=deep)
        with open("inputs", "wb") as record:
            marshal.dump(noted, record)
        return
    try:
        with open("inputs", "rb") as saved:
            left = gather(sandbox, marshal.load(saved), "gathered", deep=deep, hard=links == "hard-links")
        if left:
            _tell(sandbox, f"these links stay behind, since each leads to a folder or to nothing: {left[:20]}")
        os.rename("gathered", "results")
    except OSError as error:
        _tell(sandbox, f"cannot gather the job's results: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
