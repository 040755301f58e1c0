"""Run the user's start-up scripts."""

import os
import shutil
import subprocess

from entrypoint.settings import other_images
from entrypoint.system import files, paths, processes
from entrypoint.system.messages import Problem, say


def run(container: dict[str, str]) -> dict[str, str]:
    """Source each in turn, and return the environment with what they exported."""
    for hook in list(filter(files.present, other_images.HOOKS)):
        say(f"running {hook}")
        if b"\r\n" in hook.read_bytes():
            raise Problem(f"{hook} has Windows line ends, which a shell misreads. Save it with LF")
        shell = shutil.which("bash", path=container.get("PATH")) or paths.LIBEXEC / "sh"
        with open(os.memfd_create("exported"), "rb") as exported:
            descriptor = exported.fileno()
            script = f'. {paths.RUNTIME}/condor.sh; . "$0" || exit; {paths.LIBEXEC}/busybox env -0 >&{descriptor}'
            command = [str(shell), "-c", script, str(hook)]
            if status := subprocess.call(command, env=container, stdin=subprocess.DEVNULL, pass_fds=[descriptor]):
                raise Problem(f"{hook} failed with status {status}. Fix it; its output is above")
            exported.seek(0)
            container = processes.parse_environment(exported.read()) or container
    return container
