"""libexec/notebook --idle=SECONDS: run the image's JupyterLab on a private socket, until it has been idle so long.

libexec/notebook attach is the far end of tunnel.py's ssh. Our last line on stderr says why the notebook has ended.
"""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from condorbox.jobs import views
from condorbox.rules.messages import Problem, say
from entrypoint.jobs.notebooks import ATTACH, IDLE_OPTION, KEY_VARIABLE, base_url
from entrypoint.jobs.notebooks.activity import Activity
from entrypoint.system import paths, processes

SOCKET, READY, TOUCHED = "socket", "ready", "touched"  # in the private folder
START_SECONDS, STOP_SECONDS = 600, 8
NO_JUPYTER = (
    "this image has no JupyterLab. Name an image that has it with --image, or install it in your home: "
    "condorbox run -- python3 -m pip install --user jupyterlab"
)
# On the command line, these win over the image's config and the user's. The socket's folder is what keeps others out,
# and the web checks where a request comes from. It passes on no cookies, which Jupyter's own check would need.
OPTIONS = {
    "ServerApp.open_browser": "False",
    "ServerApp.port": "8888",  # it refuses a socket together with any port but this default
    "ServerApp.certfile": "",
    "ServerApp.keyfile": "",
    "ServerApp.token": "",
    "ServerApp.password": "",
    "IdentityProvider.token": "",
    "PasswordIdentityProvider.hashed_password": "",
    "ServerApp.disable_check_xsrf": "True",
    "KernelManager.transport": "ipc",  # over TCP, every job on the worker could read a kernel's output
}
IN_THE_HOME = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")


def _private_folder() -> Path:
    return Path(os.environ["_CONDOR_SCRATCH_DIR"], ".condor_notebook")


def _program(variables: dict[str, str]) -> list[str]:
    search = f"{variables.get('PATH', os.defpath)}:{variables.get('HOME')}/.local/bin"
    if found := shutil.which("jupyter-lab", path=search):
        return [found]
    if found := shutil.which("jupyter", path=search):  # it also looks in its own Python's folders
        with suppress(OSError):
            if not subprocess.run([found, "lab", "--version"], capture_output=True, env=variables).returncode:
                return [found, "lab"]
    raise Problem(NO_JUPYTER)


def _start(private: str, path: str) -> subprocess.Popen[bytes]:
    """The files in etc/jupyter read the variables whose names begin with CONDORBOX."""
    variables = processes.original_environment()
    command, configs = _program(variables), [f"{paths.RUNTIME}/etc/jupyter", variables.get("JUPYTER_CONFIG_PATH")]
    variables |= {"JUPYTER_RUNTIME_DIR": private, "JUPYTER_CONFIG_PATH": ":".join(filter(None, configs))}
    variables |= {"CONDORBOX_NOTEBOOK_PATH": path, "CONDORBOX_NOTEBOOK_TOUCHED": f"{private}/{TOUCHED}"}
    options = OPTIONS | {"ServerApp.sock": f"{private}/{SOCKET}", "ServerApp.root_dir": os.getcwd()}
    if not os.access(variables.get("HOME", ""), os.W_OK):  # a worker without the homes has an empty one
        variables = {name: str(_private_folder() / name.lower()) for name in IN_THE_HOME} | variables
        options["FileContentsManager.delete_to_trash"] = "False"
    lab = f"{variables.get('JUPYTER_CONFIG_DIR', '~/.jupyter')}/lab"
    for name, folder in (("SETTINGS", "user-settings"), ("WORKSPACES", "workspaces")):
        # These are the defaults, but JupyterLab 3 would try to write to the first folder of JUPYTER_CONFIG_PATH.
        variables.setdefault(f"JUPYTERLAB_{name}_DIR", os.path.expanduser(f"{lab}/{folder}"))
    variables.setdefault("SHELL", shutil.which("bash") or "/bin/sh")  # for its terminals
    try:
        return subprocess.Popen([*command, *(f"--{name}={value}" for name, value in options.items())], env=variables)
    except OSError as error:
        raise Problem(f"cannot run {command[0]}: {error.strerror}. Install JupyterLab again, in this image") from None


def _has_ended(jupyter: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        jupyter.wait(seconds)
    return jupyter.returncode is not None


def _watch(jupyter: subprocess.Popen[bytes], activity: Activity, idle: int) -> str:
    """Return why the notebook ends."""
    deadline = time.monotonic() + START_SECONDS
    while not activity.look():
        if _has_ended(jupyter, 0.1) or time.monotonic() > deadline:
            raise Problem("JupyterLab did not start. The job's error output says why")
    (_private_folder() / READY).touch()
    while not _has_ended(jupyter, min(30, max(1, idle / 10))):
        if activity.look() and activity.idle_seconds() >= idle:
            return f"the notebook has ended, since it was idle for {views.duration(idle)}"
    if jupyter.returncode:
        raise Problem("JupyterLab has crashed or was killed. The job's error output may say why")
    return "the notebook was shut down"


def host(idle: int) -> str:
    _private_folder().mkdir(mode=0o700)
    fcntl.flock(descriptor := os.open(_private_folder(), os.O_RDONLY), fcntl.LOCK_EX)  # `attach` waits for this
    private = f"/proc/{os.getpid()}/fd/{descriptor}"  # the sandbox's own path may be too long for a kernel's sockets
    ad = Path(os.environ["_CONDOR_JOB_AD"]).read_text(errors="replace")
    path = base_url(re.findall(r"^ClusterId = ([0-9]+)", ad, re.MULTILINE)[0], os.environ[KEY_VARIABLE])
    jupyter = _start(private, path)
    try:
        return _watch(jupyter, Activity(f"{private}/{SOCKET}", path, f"{private}/{TOUCHED}", jupyter.pid), idle)
    finally:
        jupyter.terminate()
        if not _has_ended(jupyter, STOP_SECONDS):
            jupyter.kill()


def attach() -> None:
    """Print the socket's path when it answers. Then end our sshd with the notebook, or it would keep the slot."""
    sshd, has_told = os.getppid(), False
    try:
        descriptor = os.open(_private_folder(), os.O_RDONLY)
    except FileNotFoundError:
        return  # the job has only just started, and tunnel.py will call again
    while os.getppid() == sshd:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            os.kill(sshd, signal.SIGKILL)
            return
        if not has_told and (has_told := (_private_folder() / READY).exists()):
            print(_private_folder() / SOCKET, flush=True)
        time.sleep(0.5 if has_told else 0.1)


def main(words: list[str]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if words == [ATTACH]:
            attach()
        elif (idle := re.fullmatch(f"{IDLE_OPTION}([0-9]+)", " ".join(words))) and KEY_VARIABLE in os.environ:
            say(host(int(idle[1])))
        else:
            raise Problem("this program is not for a job of your own. To start a notebook: condorbox notebook")
    except Problem as problem:
        say(str(problem))
        sys.exit(1)
    except KeyboardInterrupt:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    main(sys.argv[1:])
