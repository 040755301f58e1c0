"""Lead HTCondor's GPU discovery to the driver.

It opens libcuda.so, which engines often do not mount, and which in a CUDA image may be a stub. So we find a
libcuda.so.1 that sees GPUs, and offer it under that name.
"""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from entrypoint.condor import tools
from entrypoint.settings import environment
from entrypoint.system import paths

DRIVER = "libcuda.so.1"
LINKS = paths.RUN / "gpu"
# Where drivers are mounted without the loader's cache being told: GKE, Red Hat's family, and WSL.
USUAL_FOLDERS = ("/usr/local/nvidia/lib64", "/usr/local/nvidia/lib", "/usr/lib64", "/usr/lib/wsl/lib")


def _candidates(container: Mapping[str, str]) -> Iterator[Path]:
    """Each copy of the driver, in the order in which a job would meet them."""
    yield from (Path(folder, DRIVER) for folder in container.get("LD_LIBRARY_PATH", "").split(":") if folder)
    ask_loader = [f"{paths.RUNTIME}/lib/ld.so", "--preload", DRIVER, "--list", f"{paths.LIBEXEC}/tini"]
    listing = subprocess.run(ask_loader, env={}, capture_output=True, text=True).stdout
    yield from map(Path, re.findall(rf"{DRIVER} => (/\S+)", listing))
    yield from (Path(folder, DRIVER) for folder in USUAL_FOLDERS)


def find_driver(container: Mapping[str, str]) -> dict[str, str]:
    """The variables with which the daemons find the GPUs; none if there are no GPUs."""
    link = LINKS / "libcuda.so"
    LINKS.mkdir()
    for driver in dict.fromkeys(filter(os.path.isfile, _candidates(container))):
        link.symlink_to(driver.absolute())
        search = {"LD_LIBRARY_PATH": f"{LINKS}:{driver.parent}"}
        reply = tools.run("condor_gpu_discovery", environment=environment.for_daemons(container) | search, timeout=120)
        if 'DetectedGPUs="' in reply.output:
            return search
        link.unlink()
    return {}


def given(container: Mapping[str, str]) -> str | None:
    """What shows that the container was given GPUs, if anything does."""
    if devices := sorted(Path("/dev").glob("nvidia[0-9]*")):
        return f"{devices[0]} exists"
    # CUDA images say "all" whether or not they have any.
    named = container.get("NVIDIA_VISIBLE_DEVICES", "")
    return None if named in ("", "all", "none", "void") else f"NVIDIA_VISIBLE_DEVICES is {named}"
