"""Stand-ins with the traits of the public images that users build on: accounts, variables, modes and start-up scripts.

The traits come from each image's Dockerfile. The programs are Debian's and conda-forge's, and so is Ubuntu's libc.
"""

import shutil
import tempfile
from pathlib import Path

from tests.support import gpus
from tests.support.bases import base
from tests.support.shell import run, unpack

NAMES = ("centos", "ubuntu", "cuda", "r_ver", "base_notebook")
DRIVERS = " ".join(f"brand=make{n},driver>={series},driver<{series + 1}" for n in range(10) for series in (470, 535))


def _write(root, path, text, mode=0o644):
    (file := root / path).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(mode)


@base(
    "RUN ln -sf bash /bin/sh && mkdir -p /run /var /etc/ssl && ln -s ../run /var/run"
    " && ln -s ../pki/tls/certs /etc/ssl/certs && chmod 0 /etc/shadow && chmod 550 /root && chmod 555 /usr/bin /lib64",
    'CMD ["/bin/bash"]',
    on="centos7",
)
def centos(root):
    """centos:7. Not even root has write permission for its system folders, and sh is bash."""
    with tempfile.TemporaryDirectory() as work:
        unpack("bash-static", work)
        (root / "usr/bin").mkdir(parents=True)
        shutil.copy(next(Path(work).rglob("bin/bash-static")), root / "usr/bin/bash")
    _write(root, "etc/shadow", "root:locked::0:99999:7:::\n")
    _write(root, "etc/nsswitch.conf", "passwd: files sss\ngroup: files sss\nhosts: files dns myhostname\n")
    _write(root, "etc/profile", 'umask 002\nfor part in /etc/profile.d/*.sh; do . "$part" >/dev/null; done\n')
    _write(root, "etc/pki/tls/certs/ca-bundle.crt", Path("/etc/ssl/certs/ca-certificates.crt").read_text())
    _write(root, "root/.bashrc", "alias cp='cp -i' mv='mv -i' rm='rm -i'\n")


@base(
    "RUN useradd -m -u 1000 -s /bin/bash -G adm,dialout,sudo,video,plugdev ubuntu && chmod 750 /home/ubuntu",
    'CMD ["/bin/bash"]',
    on="debian12",
)
def ubuntu(root):
    """ubuntu:24.04. Its account has the uid of most people's own."""
    _write(root, "usr/lib/os-release", 'NAME="Ubuntu stand-in"\nID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\n')


@base(
    "RUN ln -s cuda-12.3 /usr/local/cuda && ldconfig",
    "ENV PATH=/usr/local/nvidia/bin:/usr/local/cuda/bin:$PATH",
    "ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64",
    "ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility CUDA_VERSION=12.3.0 LANG=C.UTF-8",
    f'ENV NVIDIA_REQUIRE_CUDA="cuda>=12.3 {DRIVERS}" NV_LIBNCCL_PACKAGE=libnccl2=2.20.3-1+cuda12.3',
    "WORKDIR /workspace",
    'ENTRYPOINT ["/opt/nvidia/nvidia_entrypoint.sh"]',
    on="debian12",
)
def cuda(root):
    """nvidia/cuda, with what tensorflow/tensorflow:latest-gpu and pytorch/pytorch add to its variables.

    TensorFlow's puts a stub of the driver in the loader's cache, and lets anyone write to bash.bashrc.
    """
    stub = gpus.driver(root / "usr/local/cuda-12.3/lib64/stubs", gpus=0)
    stub.with_name("libcuda.so").symlink_to(stub.name)
    _write(root, "etc/ld.so.conf.d/nvidia.conf", "/usr/local/nvidia/lib\n/usr/local/nvidia/lib64\n")
    _write(root, "etc/ld.so.conf.d/z-cuda-stubs.conf", "/usr/local/cuda/lib64/stubs\n")
    _write(root, "etc/bash.bashrc", '[ -n "$PS1" ] || return\necho "A banner"\nldconfig\n', 0o777)
    _write(root, "opt/nvidia/nvidia_entrypoint.sh", '#!/bin/bash\necho "A banner"\nexec "$@"\n', 0o755)


@base(
    "RUN localedef -i en_US -f UTF-8 en_US.UTF-8 && install -d -g staff -m 2775 /usr/local/lib/R/site-library",
    "ENV R_HOME=/usr/local/lib/R TZ=Etc/UTC LANG=en_US.UTF-8 CRAN=https://cran.example.org/__linux__/noble/latest",
    "VOLUME /data",
    'CMD ["R"]',
    on="debian12",
)
def r_ver(root):
    """rocker/r-ver, without R. None of these images declares a volume, but one that is built on them may."""
    with tempfile.TemporaryDirectory() as work:
        unpack("locales", work)
        shutil.copytree(Path(work, "usr/share/i18n"), root / "usr/share/i18n")


@base(
    "RUN useradd -m -u 1000 -N -s /bin/bash jovyan && mkdir /home/jovyan/work && chmod 750 /home/jovyan"
    """ && echo 'eval "$(conda shell.bash hook)"' >>/home/jovyan/.bashrc"""
    " && echo 'auth requisite pam_deny.so' >>/etc/pam.d/su && chmod g+w /etc/passwd"
    " && for folder in /opt/conda /home/jovyan /etc/jupyter; do chown -R 1000:100 $folder && chmod -R g+rwX $folder"
    " && find $folder -type d -exec chmod g+s {} +; done",
    "ENV CONDA_DIR=/opt/conda SHELL=/bin/bash NB_USER=jovyan NB_UID=1000 NB_GID=100 JUPYTER_PORT=8888",
    "ENV PATH=/opt/conda/bin:$PATH HOME=/home/jovyan LC_ALL=C.UTF-8 LANG=C.UTF-8",
    "USER 1000",
    "WORKDIR /home/jovyan",
    "EXPOSE 8888",
    "HEALTHCHECK --interval=3s --timeout=1s CMD false",
    'ENTRYPOINT ["start.sh"]',
    'CMD ["jupyter-lab"]',
    on="jupyter",
)
def base_notebook(root):
    """jupyter/base-notebook, with a real conda that its entrypoint activates.

    As in jupyter/tensorflow-notebook for CUDA, only that activation leads programs to NVIDIA's libraries.
    """
    prefix = root / "opt/conda"
    run("micromamba", "create", "-qy", "-p", prefix, "--relocate-prefix=/opt/conda", "-c", "conda-forge", "conda")
    shutil.rmtree(prefix / "include")
    _write(prefix, "etc/conda/activate.d/libraries.sh", "export LD_LIBRARY_PATH=$CONDA_PREFIX/nvidia\n")
    _write(root, "etc/jupyter/jupyter_server_config.py", 'get_config().ServerApp.ip = ""\n')
    _write(root, "usr/local/bin/before-notebook.d/10activate.sh", 'eval "$(conda shell.bash hook)"\n', 0o755)
    start = '#!/bin/bash\nfor hook in /usr/local/bin/before-notebook.d/*.sh; do . "$hook"; done\nexec "$@"\n'
    _write(root, "usr/local/bin/start.sh", start, 0o755)
