"""Build the mock GPU driver."""

from pathlib import Path

from tests.support import bases
from tests.support.shell import run


def driver(folder, gpus=2, glibc="2.17"):
    """libcuda.so.1 in the folder, linked against that version of glibc."""
    sysroot, library = bases.sysroot(glibc), Path(folder, "libcuda.so.1")
    library.parent.mkdir(parents=True, exist_ok=True)
    libraries = [sysroot / "lib64" / name for name in ("libpthread.so.0", "libdl.so.2", "libc.so.6")]
    options = ["-shared", "-fPIC", "-nostdlib", "-nostdinc", f"-I{sysroot}/usr/include", f"-DGPUS={gpus}"]
    compilers_own = run("gcc", "-print-file-name=include").stdout.strip()
    source = Path(__file__).with_name("mock_libcuda.c")
    run(
        "gcc",
        *options,
        f"-I{compilers_own}",
        "-Wl,-soname,libcuda.so.1,--no-as-needed",
        "-o",
        library,
        source,
        *libraries,
    )
    return library
