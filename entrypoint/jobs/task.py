"""libexec/task [NAME=VALUE ...] -- COMMAND: run one task as the caller's shell would have, and end as it does.

Every word is percent-encoded. Our stdin has the job's variables, each as NAME=VALUE and a zero byte.
This runs for each task, so it imports next to nothing.
"""

import _signal  # type: ignore[import-not-found]  # `signal` without its enums, which double the time of our start
import os
import resource
import sys

from condorbox.rules.variables import ITEM, SEARCH_PATHS

# In the sandbox. guard/meter.py reads the first, and feeding.py writes to the others.
PEAK, STDIN, FEEDER = ".condor_peak", ".condor_stdin", ".condor_feeder"
PASSED_ON = (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP, _signal.SIGQUIT, _signal.SIGUSR1, _signal.SIGUSR2)
GRACE_SECONDS = 10  # between the request to stop at the time limit, and the kill
OWN_FAILURE, NOT_EXECUTABLE, NOT_FOUND = 125, 126, 127
EXEC_FORMAT = 8  # ENOEXEC


def decoded(word: str) -> str:
    first, *rest = word.split("%")
    return os.fsdecode(first.encode() + b"".join(bytes.fromhex(part[:2]) + part[2:].encode() for part in rest))


def _pairs(block: bytes) -> dict[str, str]:
    return {
        name: value for name, _, value in (os.fsdecode(entry).partition("=") for entry in block.split(b"\0")) if name
    }


def _variables() -> dict[str, str]:
    with open("/proc/self/environ", "rb") as file:  # Python has added a locale to os.environ
        found = _pairs(file.read())
    for name in ("LD_PRELOAD", "LD_AUDIT"):
        if saved := found.pop(f"CONDORBOX_SAVED_{name}", ""):
            found[name] = saved
    given = _pairs(sys.stdin.buffer.read())
    for name in given.keys() & SEARCH_PATHS:
        entries = (found.get(name, "") if entry == f"${name}" else entry for entry in given[name].split(":"))
        given[name] = ":".join(filter(None, entries))
    if threads := [name for name in given if "THREAD" in name]:
        given["CONDORBOX_GIVEN"] = ",".join(threads)  # which mpi/job_node.py then leaves as they are
    return found | given


def _fail(status: int, message: str) -> None:
    os.write(2, os.fsencode(f"condorbox: {message}\n"))
    os._exit(status)


def _in_the_sandbox(name: str) -> str:
    return os.path.join(os.environ["_CONDOR_SCRATCH_DIR"], name)


def _stop_the_feeder() -> None:
    """It would keep the slot. With the pipe gone, no other can start."""
    try:
        os.unlink(_in_the_sandbox(STDIN))
        with open(_in_the_sandbox(FEEDER)) as file:
            os.kill(int(file.read()), _signal.SIGKILL)
    except (OSError, ValueError):
        pass  # it has been stopped already, or never came


def _copy_stdin(writing: int) -> None:
    """condorbox/jobs/stdin.py has the format. A job must not take a part of its input for the whole."""
    with open(_in_the_sandbox(STDIN), "rb") as source, open(writing, "wb", closefd=False) as sink:
        while len(length := source.read(4)) == 4:
            if not int.from_bytes(length):
                return
            sink.write(source.read(int.from_bytes(length)))
            sink.flush()
    os.write(2, b"condorbox: stdin was cut off before its end, so the job is killed\n")
    os.kill(0, _signal.SIGKILL)


def _fed_stdin() -> int:
    """Return the pid of a child that fills our stdin. The job cannot open the named pipe itself: that would wait."""
    os.mkfifo(_in_the_sandbox(STDIN), 0o600)
    reading, writing = os.pipe()
    if not (copier := os.fork()):
        try:
            os.close(reading)
            _copy_stdin(writing)
        finally:
            _stop_the_feeder()
            os._exit(0)
    os.close(writing)
    os.dup2(reading, 0)
    os.close(reading)
    return copier


def _note(peak: int) -> None:
    try:
        with open(_in_the_sandbox(PEAK), "w") as file:
            file.write(str(peak))
    except OSError:
        pass  # the disk is full, and the guard's own figure will do


def _look_again(command: list[str]) -> None:
    """An NFS client may still take a new input for missing, until the input's folder is opened."""
    for folder in sorted({os.path.dirname(word.rpartition("=")[2]) for word in command} - {""})[:100]:
        try:  # noqa: SIM105  # contextlib is slow to import
            os.close(os.open(os.path.abspath(folder), os.O_DIRECTORY))
        except OSError:
            pass  # the word is no path


def _become(command: list[str], variables: dict[str, str], options: dict[str, str]) -> None:
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and exec would keep that
        _signal.signal(number, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
    for name in filter(lambda name: name.startswith("RLIMIT_"), options):
        soft, hard = int(options[name]), resource.getrlimit(getattr(resource, name))[1]
        resource.setrlimit(getattr(resource, name), (soft if hard < 0 or 0 <= soft < hard else hard, hard))
    os.umask(int(options.get("umask", "022"), 8))
    folders = [""] if "/" in command[0] else variables.get("PATH", os.defpath).split(":")
    found = [path for path in (os.path.join(folder, command[0]) for folder in folders) if os.path.exists(path)]
    if not found:
        hint = f". For the one in this folder, write ./{command[0]}" * os.path.isfile(command[0])
        hint = hint or ". For a line of shell, write: sh -c 'LINE'" * (" " in command[0] or "=" in command[0])
        _fail(NOT_FOUND, f"the worker has no program {command[0]!r}{hint}")
    program = next((path for path in found if os.path.isfile(path) and os.access(path, os.X_OK)), found[0])
    try:
        os.execve(program, command, variables)
    except FileNotFoundError:
        cause = "the interpreter that it names is not in the worker's image, or its #! line ends with CRLF"
        _fail(NOT_FOUND, f"cannot run {program!r}: {cause}")
    except OSError as error:
        if error.errno == EXEC_FORMAT and os.path.exists("/bin/sh"):  # a script with no #! line
            os.execve("/bin/sh", ["sh", program, *command[1:]], variables)
        _fail(NOT_EXECUTABLE, f"cannot run {program!r}: {error.strerror}. It may need chmod +x")


def _await(child: int, seconds: int) -> tuple[int, int]:
    """Return its exit code or a signal's number negated, and its peak memory. SIGALRM stands for the time limit."""
    is_late = False
    _signal.alarm(seconds)
    while not (ended := os.wait4(child, os.WNOHANG))[0]:
        number = _signal.sigwait({_signal.SIGCHLD, _signal.SIGALRM, *PASSED_ON})
        if number == _signal.SIGALRM:
            os.kill(child if is_late else 0, _signal.SIGKILL if is_late else _signal.SIGTERM)
            is_late = True
            _signal.alarm(GRACE_SECONDS)
        elif number in PASSED_ON and not is_late:
            os.kill(child, number)
    return -_signal.SIGALRM if is_late else os.waitstatus_to_exitcode(ended[1]), ended[2].ru_maxrss


def main(words: list[str]) -> None:
    split = words.index("--")
    options = {name: decoded(value) for name, _, value in (word.partition("=") for word in words[:split])}
    command, variables = list(map(decoded, words[split + 1 :])), _variables()
    if "item" in options:
        command, variables[ITEM] = [word.replace("{}", options["item"]) for word in command], options["item"]
        if options["item"].isdigit():  # without this, each task of a script from Slurm would do the same work
            variables["SLURM_ARRAY_TASK_ID"] = options["item"]
    try:
        os.chdir(options.get("folder", "."))
        variables["PWD"] = os.getcwd()
    except OSError as error:
        _fail(OWN_FAILURE, f"cannot enter the job's folder: {error.strerror}")
    _look_again(command)
    if "needs" in options and not os.path.exists(options["needs"]):
        _fail(OWN_FAILURE, f"this worker has no {options['needs']}, which the job's environment needs")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    copier = _fed_stdin() if "stdin" in options and variables.get("_CONDOR_PROCNO", "0") == "0" else None
    _signal.pthread_sigmask(_signal.SIG_BLOCK, {_signal.SIGCHLD, _signal.SIGALRM, *PASSED_ON})
    if not (child := os.fork()):
        _become(command, variables, options)
    os.close(0)
    status, peak = _await(child, int(options.get("time", 0)))
    _note(peak)
    if copier:
        os.kill(copier, _signal.SIGKILL)
        _stop_the_feeder()
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != _signal.SIGKILL:
            _signal.signal(-status, _signal.SIG_DFL)
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, {-status})
        os.kill(os.getpid(), -status)
    os._exit(status)
