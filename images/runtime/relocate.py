"""Turn the builder's Debian packages into a self-contained /opt/htcondor. Runs inside the builder."""

import fnmatch
import importlib.util
import marshal
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from collections.abc import Iterable
from pathlib import Path

import inventory
import workaround_curl_plugin

PREFIX = Path("/opt/htcondor")
LIB, LIBEXEC = PREFIX / "lib", PREFIX / "libexec"
SITE = LIB / "python3/dist-packages"
DEBIAN_SITE = Path("/usr/lib/python3/dist-packages")
PROGRAM_PATH = "/usr/bin:/usr/sbin:/usr/libexec/condor"
LIBRARY_DIR = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
CONTENTS = tomllib.loads(Path(__file__).with_name("contents.toml").read_text())

sources: set[Path] = set()  # every file that the runtime takes something from


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def take(source: Path, target: Path) -> None:
    if not source.exists():
        sys.exit(f"{source} is missing from the builder")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    sources.add(source.resolve())


def take_programs(names: Iterable[str]) -> None:
    """Copy programs to libexec/. Those that are one program under several names stay so."""
    copies: dict[Path, Path] = {}
    for name in names:
        source = Path(shutil.which(name, path=PROGRAM_PATH) or f"/usr/bin/{name}").resolve()
        target = LIBEXEC / name
        if source in copies:
            target.symlink_to(copies[source].name)
            continue
        take(source, target)
        copies[source] = target
        if not is_elf(target):
            shebang, _, script = target.read_text().partition("\n")
            if "python3" not in shebang:
                sys.exit(f"{name} needs an interpreter that the runtime lacks: {shebang}")
            target.write_text(f"#!{LIBEXEC}/python3 -I\n{script}")


def take_python() -> None:
    stdlib = Path(sysconfig.get_path("stdlib"))

    def wanted(pattern: str) -> list[Path]:
        left_out = CONTENTS["python_left_out"]
        found = ((path, str(path.relative_to(stdlib))) for path in sorted(stdlib.glob(pattern)))
        return [path for path, name in found if not any(fnmatch.fnmatch(name, p) for p in left_out)]

    write_zip(LIB / "python3/stdlib.zip", stdlib, wanted("**/*.py"))
    for extension in wanted("lib-dynload/*.so"):
        take(extension, LIB / "python3/lib-dynload" / extension.name)
    for path in package_files(CONTENTS["python_packages"], "*"):
        take(path, SITE / path.relative_to(DEBIAN_SITE))
    write_zip(LIB / "python3/kubernetes.zip", DEBIAN_SITE, package_files(CONTENTS["zipped_python_packages"]))


def package_files(packages: Iterable[str], pattern: str = "*.py") -> list[Path]:
    found = []
    for package in (DEBIAN_SITE / name for name in packages):
        if not package.exists():
            sys.exit(f"{package} is missing from the builder")
        found += sorted(package.rglob(pattern)) if package.is_dir() else [package]
    return [path for path in found if path.is_file() and path.suffix != ".pyc"]


def write_zip(target: Path, root: Path, modules: Iterable[Path]) -> None:
    """Store modules as bytecode in one file, which is far quicker to copy than thousands."""
    target.parent.mkdir(parents=True, exist_ok=True)
    header = importlib.util.MAGIC_NUMBER + b"\x01" + bytes(11)  # hash-based and unchecked: no timestamp
    with zipfile.ZipFile(target, "w") as archive:
        for module in modules:
            name = module.relative_to(root)
            code = compile(module.read_bytes(), str(name), "exec", optimize=2, dont_inherit=True)
            archive.writestr(zipfile.ZipInfo(f"{name}c"), header + marshal.dumps(code))
            sources.add(module.resolve())


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def dynamic_files() -> list[Path]:
    files = (p for p in sorted(PREFIX.rglob("*")) if p.is_file() and not p.is_symlink())
    return [path for path in files if is_elf(path) and path.name not in ("busybox", "ld.so")]


def libraries_of(path: Path, loader: Path) -> dict[str, Path]:
    """Ask a loader what it would load. It exits non-zero, and so do we, when a library is missing."""
    return {name: Path(at) for name, at in re.findall(r"(\S+) => (/\S+)", output(loader, "--list", path))}


def take_libraries() -> None:
    loader = Path(output("patchelf", "--print-interpreter", sys.executable).strip())
    for name in CONTENTS["opened_libraries"]:
        take(LIBRARY_DIR / name, LIB / name)
    needed = {name: at for path in dynamic_files() for name, at in libraries_of(path, loader).items()}
    for name, source in needed.items():
        if source.resolve() != loader.resolve():
            take(source, LIB / name)
    take(loader, LIB / "ld.so")


def relink() -> None:
    """Point programs at our loader and libraries.

    RPATH, unlike RUNPATH, beats LD_LIBRARY_PATH and also covers what a program opens later. A library
    with a RUNPATH of its own would switch that off.
    """
    for path in dynamic_files():
        if path.parent == LIBEXEC:
            output("patchelf", "--set-interpreter", LIB / "ld.so", path)
            output("patchelf", "--force-rpath", "--set-rpath", LIB, path)
        elif output("patchelf", "--print-rpath", path).strip():
            output("patchelf", "--remove-rpath", path)


def redirect(library: Path, old: str, new: str) -> None:
    room = max(len(old), len(new)) + 1
    before, after = (path.encode().ljust(room, b"\0") for path in (old, new))
    content = library.read_bytes()
    if content.count(before) != 1:
        sys.exit(f"{library.name} no longer holds the path {old} exactly once; see contents.toml")
    library.write_bytes(content.replace(before, after))


def check_self_contained() -> None:
    for path in dynamic_files():
        listing = output(LIB / "ld.so", "--library-path", LIB, "--list", path)
        if strays := [at for at in re.findall(r"=> (/\S+)", listing) if not at.startswith(str(PREFIX))]:
            sys.exit(f"{path} needs {', '.join(strays)}, which the runtime lacks")


def main() -> None:
    take_programs(CONTENTS["tools"] + CONTENTS["helpers"])
    take_python()
    take_libraries()
    relink()
    workaround_curl_plugin.patch(LIBEXEC / "curl_plugin")
    for name, paths in CONTENTS["redirects"].items():
        for old, new in paths.items():
            redirect(LIB / name, old, new)
    check_self_contained()
    (LIBEXEC / "sh").symlink_to("busybox")
    (PREFIX / "bin").mkdir()
    for tool in CONTENTS["tools"]:
        (PREFIX / "bin" / tool).symlink_to("../libexec/launch")
    take(Path("/etc/ssl/certs/ca-certificates.crt"), PREFIX / "ca.pem")
    sources.add(Path("/usr/sbin/update-ca-certificates"))  # the bundle is generated, so no package owns it
    inventory.write(PREFIX / "share", sources)


if __name__ == "__main__":
    main()
