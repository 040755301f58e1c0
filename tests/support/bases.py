"""Stand-ins for real base images, built from packages so that the tests need no registry."""

import hashlib
import inspect
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from condorbox.images import bootstrap
from condorbox.images.sources import VERSIONS
from tests.support.shell import CACHE, conda, docker, exclusive, pip, pipe, run, unpack

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
OTHER_ARCHITECTURE = {"amd64": "arm64", "arm64": "amd64"}[ARCHITECTURE]
CONDA_PLATFORM = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[platform.machine()]
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
RECIPES = {}


def base(*instructions, on=None):
    """With `on`, the recipe's files are a layer on that stand-in."""

    def register(recipe):
        RECIPES[recipe.__name__] = recipe, instructions, on
        return recipe

    return register


def _debian(root, suite, *packages):
    with tempfile.TemporaryDirectory() as work:
        archive = bootstrap.root_file_system(Path(work), suite, ARCHITECTURE, packages, str)
        run("tar", "-xC", root, "-f", archive, *(f"--exclude=./usr/share/{name}" for name in ("doc", "locale", "man")))


def _busybox(root, system):
    """A shell and its tools that need no libc, and the files that every distribution has."""
    with tempfile.TemporaryDirectory() as work:
        unpack("busybox-static", work)
        for folder in ("usr/bin", "etc", "tmp", "root"):
            (root / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(next(Path(work).rglob("bin/busybox")), root / "usr/bin")
    for name in run(root / "usr/bin/busybox", "--list").stdout.split():
        if not os.path.lexists(root / "usr/bin" / name):
            (root / "usr/bin" / name).symlink_to("busybox")
    if not os.path.lexists(root / "bin"):
        (root / "bin").symlink_to("usr/bin")
    (root / "tmp").chmod(0o1777)
    (root / "etc/passwd").write_text("root:x:0:0:root:/root:/bin/sh\nnobody:x:99:99::/:/bin/false\n")
    (root / "etc/group").write_text("root:x:0:\nnobody:x:99:\n")
    (root / "etc/os-release").write_text(f'NAME="{system} stand-in"\nID={system}\n')


def sysroot(version):
    """The files of that version of glibc, from a Red Hat rebuild."""
    return next(conda(f"glibc-{version}", f"sysroot_{CONDA_PLATFORM}={version}").glob("*/sysroot"))


def _glibc(root, version):
    files = sysroot(version)
    (root / "usr/bin").mkdir(parents=True)
    shutil.copytree(files / "lib64", root / "lib64", symlinks=True, ignore=shutil.ignore_patterns("*.a", "locale"))
    (root / "usr/lib64").symlink_to("../lib64")
    (root / "lib").symlink_to("lib64")
    shutil.copy(files / "usr/bin/getconf", root / "usr/bin")
    shutil.copy(next(files.rglob("sbin/ldconfig")), root / "usr/bin")


def _dask(root):
    """One Python at one path, as Dask needs on client and worker. Like conda images, it is chosen by ENV PATH."""
    prefix = conda("dask-python", "python=3.14")
    with exclusive("dask"):
        if not (prefix / "lib/python3.14/site-packages/dask_jobqueue").exists():
            run(prefix / "bin/python", "-m", "pip", "install", "-q", "dask-jobqueue", "cryptography")
    shutil.copytree(prefix, root / "opt/conda", symlinks=True, ignore=shutil.ignore_patterns("include", "*.a", "man"))


@base()
def centos7(root):
    _glibc(root, "2.17")
    _busybox(root, "centos")


@base()
def el9(root):
    _glibc(root, "2.34")
    _busybox(root, "almalinux")


@base()
def debian11(root):
    _debian(root, "bullseye", "python3", "procps")


@base()
def debian12(root):
    """Also the base with Open MPI 4, and with a Dask whose TLS works."""
    _debian(root, "bookworm", "python3-mpi4py", "openmpi-bin", "procps")
    pip(root / "usr/local/lib/python3.11/dist-packages", "3.11", "dask-jobqueue", "cryptography")


@base("RUN python3 -c 'import jupyterlab.labapp, jupyter_lsp, ipykernel.kernelapp'", on="debian12")
def jupyter(root):
    """Real JupyterLab. Only the modules that its start needs are compiled, which is a small part of them."""
    pip(packages := root / "usr/local/lib/python3.11/dist-packages", "3.11", "jupyterlab", "ipykernel")
    for folder in ("etc", "share"):
        (packages / folder).rename(root / "usr/local" / folder)
    (program := root / "usr/local/bin/jupyter-lab").parent.mkdir()
    program.write_text("#!/usr/bin/python3\nfrom jupyterlab.labapp import main\nmain()\n")
    program.chmod(0o755)


@base()
def musl(root):
    unpack("musl", root)
    _busybox(root, "alpine")


@base()
def nolibc(root):
    (root / "empty").touch()


@base(f"ENV PATH=/opt/conda/bin:{PATH}")
def openmpi5(root):
    _debian(root, "trixie", "python3-mpi4py", "openmpi-bin", "lammps", "procps")
    _dask(root)


@base(f"ENV PATH=/opt/conda/bin:{PATH}")
def el9dask(root):
    el9(root)
    _dask(root)


@base()
def mpich(root):
    _debian(root, "trixie", "python3", "mpich", "procps")
    pip(root / "usr/local/lib/python3.13/dist-packages", "3.13", "mpi4py")


@base(
    f"ENV PATH=/usr/local/nvidia/bin:/usr/local/cuda/bin:{PATH}",
    "ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64",
    "ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility LANG=C.UTF-8",
    'CMD ["/bin/bash"]',
)
def tensorflow(root):
    """The layout of TensorFlow's GPU image, with the CPU build in it."""
    _debian(root, "bookworm", "python3")
    pip(root / "usr/local/lib/python3.11/dist-packages", "3.11", "tensorflow-cpu")
    shutil.rmtree(root / "usr/local/lib/python3.11/dist-packages/tensorflow/include")  # most of its files
    (root / "usr/local/bin/python").symlink_to("/usr/bin/python3")
    (root / "etc/bash.bashrc").write_text('[ -z "$PS1" ] || echo "TensorFlow stand-in"\n')
    (root / "etc/bash.bashrc").chmod(0o777)


@base(f"ENV PATH=/opt/conda/bin:{PATH}")
def pytorch(root):
    """conda-forge's build for CPUs, without MKL. Its torchrun names the folder that it was installed in."""
    el9(root)
    prefix = conda("pytorch", "python=3.13", "pytorch=*=cpu_generic*")
    shutil.copytree(prefix, root / "opt/conda", symlinks=True, ignore=shutil.ignore_patterns("include", "*.a", "man"))
    torchrun = root / "opt/conda/bin/torchrun"
    torchrun.write_text(torchrun.read_text().replace(str(prefix), "/opt/conda"))


@base()
def snakemake(root):
    """With an account of uid 1000, as Ubuntu's images have. The plug-in brings PyPI's htcondor."""
    _debian(root, "bookworm", "python3", "procps")
    with tempfile.TemporaryDirectory() as wheels:
        run(sys.executable, "-m", "pip", "wheel", "-q", "--wheel-dir", wheels, "connection_pool")  # PyPI has no wheel
        packages = ("snakemake", "snakemake-executor-plugin-htcondor")
        pip(root / "usr/local/lib/python3.11/dist-packages", "3.11", f"--find-links={wheels}", *packages)
    (root / "usr/local/bin/snakemake").write_text("#!/usr/bin/python3\nfrom snakemake.cli import main\nmain()\n")
    (root / "usr/local/bin/snakemake").chmod(0o755)
    run("chroot", root, "python3", "-m", "compileall", "-qq", "/usr/local/lib", check=False)
    run("chroot", root, "useradd", "--create-home", "--uid=1000", "ubuntu")


@base()
def stock(root):
    """Debian's own HTCondor package, with nothing of ours."""
    _debian(root, "forky", "condor", "procps")


@base()
def kubenode(root):
    tools = ("containerd", "runc", "containernetworking-plugins", "etcd-server", "iptables")
    _debian(root, "trixie", *tools, "iproute2", "mount", "procps", "catatonit", "openssl")


@base()
def debian(root):
    """For the debian image: apt, and no CAs."""
    _debian(root, VERSIONS["suite"])


@base()
def engines(root):
    docker = ("docker.io", "docker-cli", "docker-buildx", "docker-compose", "docker-registry")
    podman = ("podman", "crun", "netavark", "aardvark-dns", "passt", "uidmap", "catatonit")
    _debian(root, "forky", *docker, *podman, "nftables", "iptables", "iproute2", "mount", "procps", "busybox")


@base()
def slurm(root):
    """With Apptainer and an ordinary user. conda's programs name their folder, so it is at the same path."""
    _debian(root, "trixie", "slurmctld", "slurmd", "slurm-client", "munge", "procps")
    prefix = conda("apptainer", "apptainer")
    shutil.copytree(
        prefix, root / prefix.relative_to("/"), symlinks=True, ignore=shutil.ignore_patterns("include", "*.a")
    )
    (root / "opt/apptainer").symlink_to(prefix)
    run("chroot", root, "useradd", "--create-home", "--uid=1700", "grad")
    for folder in prefix.parents:
        (root / folder.relative_to("/")).chmod(0o755)


def image(name):
    """The stand-in's image, built if need be. A name with no recipe is a real image, and is returned as it is."""
    if name not in RECIPES:
        return name
    recipe, instructions, on = RECIPES[name]
    below = image(on) if on else ""
    digest = hashlib.sha256((inspect.getsource(recipe) + below).encode()).hexdigest()
    tag = f"localhost/condorbox-test/{name}-stand-in:{digest[:8]}"
    with exclusive(name + "-base"):
        if not docker("images", "-q", tag):
            with tempfile.TemporaryDirectory(dir=CACHE) as work:
                root = Path(work, "root")
                root.mkdir(mode=0o755)
                recipe(root)
                if below:
                    Path(work, "Dockerfile").write_text("\n".join([f"FROM {below}", "COPY root /", *instructions]))
                    docker("build", "--network=none", "-t", tag, work)
                else:
                    changes = [f"--change={line}" for line in instructions]
                    pipe(["tar", "-cC", root, "."], ["docker", "import", *changes, "-", tag])
    return tag
