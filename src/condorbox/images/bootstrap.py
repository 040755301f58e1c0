"""Take Debian from the host's own mirror, for machines that reach no registry."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from condorbox.rules.messages import PREFIX, Problem, Progress

MIRROR_VARIABLE = "CONDORBOX_DEBIAN_MIRROR"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def _output(*command: str, cwd: Path | None = None) -> str:
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    if result.returncode:
        raise Problem(f"{command[0]} failed: {result.stderr.strip().splitlines()[-1]}")
    return result.stdout


def is_possible() -> bool:
    return bool(shutil.which("apt-get")) and KEYRING.exists()


def mirror() -> str:
    """The mirror that this host takes its own release from."""
    if not is_possible():
        raise Problem(
            "this host lacks apt or debian-archive-keyring, so Debian has to come from a registry. Leave out "
            "--debian-from, or build on another machine and bring its init image here for --runtime"
        )
    if chosen := os.environ.get(MIRROR_VARIABLE, "").strip():
        return chosen
    release = platform.freedesktop_os_release()
    query = ("indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)")
    for uri, *rest in map(str.split, _output("apt-get", *query).splitlines()):
        if release["ID"] == "debian" and rest == [release.get("VERSION_CODENAME"), "main"]:
            return uri
    raise Problem(f"this host's apt names no Debian mirror. Set {MIRROR_VARIABLE} to the URL of one")


def _apt_settings() -> str:
    """The host's own choice of proxy, TLS and index validity. Signature checks are not among them."""
    wanted = re.compile(r"Acquire::(https?::|Check-Valid-Until|Check-Date|Retries)", re.IGNORECASE)
    return "".join(f"{line}\n" for line in _output("apt-config", "dump").splitlines() if wanted.match(line))


def _mmdebstrap(work: Path, uri: str) -> str:
    """The host's mmdebstrap, or else a copy of it in `work`: a build installs nothing on the host."""
    if found := shutil.which("mmdebstrap"):
        return found
    (work / "lists/partial").mkdir(parents=True)
    release = platform.freedesktop_os_release()
    suite = release["VERSION_CODENAME"] if release["ID"] == "debian" else "stable"
    (work / "tool.list").write_text(f"deb [signed-by={KEYRING}] {uri} {suite} main\n")
    private = {"Etc::SourceList": "tool.list", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": ""}
    apt = ["apt-get", *(f"-oDir::{key}={work / name}" for key, name in private.items())]
    _output(*apt, "update", "--error-on=any")
    _output(*apt, "download", "mmdebstrap", cwd=work)
    _output("dpkg-deb", "--extract", str(next(work.glob("mmdebstrap_*.deb"))), str(work / "tool"))
    return str(work / "tool/usr/bin/mmdebstrap")


def _follow(command: Sequence[str], work: Path, progress: Progress, what: str) -> None:
    errors = []
    with subprocess.Popen(
        command, cwd=work, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout or ():
            if line.startswith(PREFIX):
                raise Problem(line.removeprefix(PREFIX))
            progress(line)
            if line.startswith("E: "):
                errors.append(line[3:])
    if process.returncode:
        raise Problem(f"{what} failed: {' '.join(errors[:2]) or line}")


def builder(script: bytes, work: Path, progress: Progress) -> Path:
    """Run the builder's script here, and return its result as a tar file in `work`."""
    (work / "mirror").write_text(mirror())
    (work / "fetch.sh").write_bytes(script)
    _follow(["sh", "fetch.sh"], work, progress, "fetching Debian's packages")
    _output("tar", "--owner=0", "--group=0", "-cf", "root.tar", "-C", "root", ".", cwd=work)
    return work / "root.tar"


def root_file_system(work: Path, suite: str, architecture: str, packages: Sequence[str], progress: Progress) -> Path:
    """Bootstrap a minimal Debian into a tar file in `work`."""
    uri, work = mirror(), work.absolute()
    # Both may hold a password, so they travel in files and are kept out of the result.
    (work / "sources.list").write_text(f"deb [signed-by={KEYRING}] {uri} {suite} main\n")
    (work / "apt.conf").write_text(_apt_settings())
    command = [
        _mmdebstrap(work, uri),
        "--verbose",
        "--variant=minbase",
        f"--architectures={architecture}",
        f"--aptopt={work / 'apt.conf'}",
        '--customize-hook=cd "$1/etc" && rm -f */*.d/99mmdebstrap hostname resolv.conf'
        " && find apt -name '*.list' -exec sed -i -E 's#//[^/]*@#//#' {} +",
        "--dpkgopt=force-unsafe-io",
        *(f"--include={package}" for package in packages),
        suite,
        str(work / "root.tar"),
        str(work / "sources.list"),
    ]
    _follow(command, work, progress, f"bootstrapping Debian {suite} for {architecture}")
    return work / "root.tar"
