"""Turn unpacked Debian packages into a self-contained /opt/htcondor, running none of their programs."""

import fnmatch
import importlib.util
import marshal
import re
import shutil
import sys
import sysconfig
import tomllib
import zipfile
from collections.abc import Iterable
from pathlib import Path

import elf
import packages
import workaround_curl_plugin
from packages import ROOT

PREFIX = Path("/opt/htcondor")
LIB, LIBEXEC = PREFIX / "lib", PREFIX / "libexec"
SITE = LIB / "python3/dist-packages"
DEBIAN_SITE = ROOT / "usr/lib/python3/dist-packages"
PROGRAM_DIRS = ("usr/bin", "usr/sbin", "usr/libexec/condor", "usr/lib/openssh")
LIBRARY_DIRS = (next(ROOT.glob("usr/lib/*-linux-gnu")).relative_to(ROOT), "usr/lib")
CONTENTS = tomllib.loads(Path(__file__).with_name("contents.toml").read_text())
TESTS = re.compile(r"/(e2e_test|tests?)/|_test\.py$|/test_\w+\.py$")

sources: set[Path] = set()  # every file that the runtime takes something from


def take(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    sources.add(source)


def take_programs(names: Iterable[str]) -> None:
    """Copy programs to libexec/. Those that are one program under several names stay so."""
    copies: dict[Path, Path] = {}
    for name in names:
        source = packages.find(name, PROGRAM_DIRS)
        target = LIBEXEC / name
        if source in copies:
            target.symlink_to(copies[source].name)
            continue
        take(source, target)
        copies[source] = target
        if not elf.is_elf(target):
            shebang, _, script = target.read_text().partition("\n")
            if "python3" not in shebang:
                sys.exit(f"{name} needs an interpreter that the runtime lacks: {shebang}")
            target.write_text(f"#!{LIBEXEC}/python3 -I\n{script}")


def take_python() -> None:
    stdlib = ROOT / sysconfig.get_path("stdlib").lstrip("/")
    if not stdlib.exists():
        sys.exit(f"the packages lack {stdlib}, the Python that this one makes bytecode for")

    def wanted(pattern: str) -> list[Path]:
        left_out = CONTENTS["python_left_out"]
        found = ((path, str(path.relative_to(stdlib))) for path in sorted(stdlib.glob(pattern)))
        return [path for path, name in found if not any(fnmatch.fnmatch(name, p) for p in left_out)]

    write_zip(LIB / "python3/stdlib.zip", stdlib, wanted("**/*.py"))
    for extension in wanted("lib-dynload/*.so"):
        take(extension, LIB / "python3/lib-dynload" / extension.name)
    for path in package_files(CONTENTS["python_packages"], "*"):
        if ".cpython-" not in path.name or f".{sys.implementation.cache_tag}-" in path.name:
            take(packages.real(path), SITE / path.relative_to(DEBIAN_SITE))
    for name, zipped in CONTENTS["zipped_python_packages"].items():
        modules = (path for path in package_files(zipped) if not TESTS.search(str(path)))
        write_zip(LIB / f"python3/{name}.zip", DEBIAN_SITE, modules)


def package_files(packages: Iterable[str], pattern: str = "*.py") -> list[Path]:
    found = []
    for package in (DEBIAN_SITE / name for name in packages):
        if not package.exists():
            sys.exit(f"{package} is in none of the packages")
        found += sorted(package.rglob(pattern)) if package.is_dir() else [package]
    return [path for path in found if path.is_file() and path.suffix != ".pyc"]


def write_zip(target: Path, root: Path, modules: Iterable[Path]) -> None:
    """Store modules as bytecode in one file, which is far quicker to copy than thousands."""
    target.parent.mkdir(parents=True, exist_ok=True)
    header = importlib.util.MAGIC_NUMBER + b"\x01" + bytes(11)  # hash-based and unchecked: no timestamp
    with zipfile.ZipFile(target, "w") as archive:
        for module in modules:
            name = module.relative_to(root)
            source = packages.real(module)
            code = compile(source.read_bytes(), str(name), "exec", optimize=2, dont_inherit=True)
            archive.writestr(zipfile.ZipInfo(f"{name}c"), header + marshal.dumps(code))
            sources.add(source)


def dynamic_files() -> list[Path]:
    files = (p for p in sorted(PREFIX.rglob("*")) if p.is_file() and not p.is_symlink())
    return [path for path in files if elf.is_elf(path) and path.name not in ("busybox", "ld.so")]


def take_libraries() -> None:
    """All that our programs name in their headers, and all that those name."""
    loader = Path(elf.interpreter(LIBEXEC / "python3"))
    for name in CONTENTS["opened_libraries"]:
        take(packages.find(name, LIBRARY_DIRS), LIB / name)
    unread = dynamic_files()
    while unread:
        path = unread.pop()
        for name in elf.needed(path):
            if name != loader.name and not (LIB / name).exists():
                take(packages.find(name, [*elf.search_path(path), *LIBRARY_DIRS]), LIB / name)
                unread.append(LIB / name)
    take(packages.find(loader.name, LIBRARY_DIRS), LIB / "ld.so")


def relink() -> None:
    """Point programs at our loader and libraries.

    RPATH, unlike RUNPATH, beats LD_LIBRARY_PATH and also covers what a program opens later. A library
    with a RUNPATH of its own would switch that off.
    """
    for path in dynamic_files():
        if path.parent == LIBEXEC:
            elf.patch(path, "--set-interpreter", LIB / "ld.so")
            elf.patch(path, "--force-rpath", "--set-rpath", LIB)
        elif elf.search_path(path):
            elf.patch(path, "--remove-rpath")


def take_certificates() -> None:
    """The bundle that installing their package would make."""
    certificates = sorted(ROOT.glob("usr/share/ca-certificates/*/*.crt"))
    (PREFIX / "ca.pem").write_bytes(b"".join(path.read_bytes().rstrip() + b"\n" for path in certificates))
    sources.update(certificates)


def main() -> None:
    take_programs(CONTENTS["tools"] + CONTENTS["helpers"])
    take_python()
    take_libraries()
    relink()
    workaround_curl_plugin.patch(LIBEXEC / "curl_plugin")
    for name, paths in CONTENTS["redirects"].items():
        for old, new in paths.items():
            elf.redirect(LIB / name, old, new)
    (LIBEXEC / "sh").symlink_to("busybox")
    (PREFIX / "bin").mkdir()
    for tool in CONTENTS["tools"]:
        (PREFIX / "bin" / tool).symlink_to("../libexec/launch")
    take_certificates()
    for target, source in CONTENTS["files"].items():
        take(packages.real(ROOT / source), PREFIX / target)
    packages.write_inventory(PREFIX / "share", sources)


if __name__ == "__main__":
    main()
