"""Build the mock GPU driver."""

from pathlib import Path

from tests.support import bases
from tests.support.shell import run


def driver(folder, gpus=2, glibc="2.17", part="libcuda"):
    """That part of the driver in the folder, linked against that version of glibc."""
    sysroot, library = bases.sysroot(glibc), Path(folder, f"{part}.so.1")
    library.parent.mkdir(parents=True, exist_ok=True)
    libraries = [sysroot / "lib64" / name for name in ("libpthread.so.0", "libdl.so.2", "libc.so.6")]
    options = ["-shared", "-fPIC", "-nostdlib", "-nostdinc", f"-I{sysroot}/usr/include", f"-DGPUS={gpus}"]
    compilers_own = run("gcc", "-print-file-name=include").stdout.strip()
    source = Path(__file__).with_name(f"mock_{part.replace('-', '_')}.c")
    run(
        "gcc",
        *options,
        f"-I{compilers_own}",
        f"-Wl,-soname,{library.name},--no-as-needed",
        "-o",
        library,
        source,
        *libraries,
    )
    return library
