"""Run commands, and wait on conditions."""

import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "condorbox-test"
LABEL = "org.condorbox.test"


def run(*command, check=True, timeout=400, **options):
    if "input" not in options and "stdin" not in options:
        options["stdin"] = subprocess.DEVNULL
    done = subprocess.run(list(map(str, command)), capture_output=True, errors="replace", timeout=timeout, **options)
    assert not (check and done.returncode), f"{command} exited {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done


def docker(*arguments, **options):
    return run("docker", *arguments, **options).stdout.strip()


def remove_container(container, check=True):
    """One at a time, whichever process asks: Docker 20.10 can deadlock when two leave a network together."""
    with exclusive("remove"):
        docker("rm", "-fv", container, check=check)


def remove_containers(label):
    for container in docker("ps", "-aq", f"--filter=label={label}").split():
        remove_container(container, check=False)


def pipe(source, sink):
    """Run one command into another."""
    run("bash", "-o", "pipefail", "-c", " | ".join(shlex.join(map(str, words)) for words in (source, sink)))


def wait_for(what, condition, timeout=120, pause=0.5):
    """Return the condition's value once it is true. Asking takes CPU from the pool, so it is done ever less often."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < timeout, f"gave up after {timeout} s of waiting for {what}"
        time.sleep(max(pause, min(3, waited / 4)))
    return value


@contextmanager
def exclusive(name):
    """Let one test process at a time make something that they all share."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def clone_working_tree(folder):
    """Make that folder a repository of its own, with our uncommitted changes too."""
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=REPO).stdout.splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPO / name, folder / name)
    for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "test"]):
        run("git", *command, cwd=folder)
    return folder


def unpack(package, folder):
    """Unpack one of Debian's packages. Installing it might start a service."""
    with tempfile.TemporaryDirectory() as work:
        run("apt-get", "download", package, cwd=work)
        run("dpkg-deb", "--extract", *Path(work).glob("*.deb"), folder)


def debian_program(package, name):
    program = CACHE / package / "usr/bin" / name
    with exclusive(package):
        if not program.exists():
            unpack(package, CACHE / package)
    return program


def conda(name, *packages):
    """A cached prefix with these conda-forge packages."""
    prefix = CACHE / name
    with exclusive("conda"):
        if not (prefix / ".whole").exists():
            run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages)
            (prefix / ".whole").touch()
    return prefix


def pip(target, python, *packages):
    wheels = ["--only-binary=:all:", f"--python-version={python}", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", "-q", "--target", target, *wheels, *packages)


def condorbox(*arguments, **options):
    return run(Path(sys.executable).with_name("condorbox"), *arguments, **options)
