"""A machine with a kernel of its own, which has cgroup v2, Docker 28 and NFS. linux.sh starts its parts.

It has one CPU, and its memory is slow to touch. /srv and /home are on its own disk.
"""

import os
from pathlib import Path

from tests.support import bases
from tests.support.engines import Engine
from tests.support.images import image
from tests.support.nodes import Node
from tests.support.shell import REPO, wait_for

SCRIPT = Path(__file__).with_suffix(".sh")


@bases.base()
def linux(root):
    """With the libraries that `condorbox` needs."""
    system = ("user-mode-linux", "kmod", "e2fsprogs", "iproute2", "mount", "procps", "catatonit", "hostname")
    servers = ("docker.io", "docker-cli", "podman", "crun", "uidmap", "nfs-kernel-server", "ssh", "dnsmasq-base")
    libraries = (f"python3-{name}" for name in ("certifi", "click", "docker", "jinja2", "pathspec", "rich"))
    bases._debian(root, "forky", *system, *servers, *libraries)
    (root / "usr/lib/modules").symlink_to("uml/modules")


class Machine(Node):
    """Runs commands under that kernel. A user is the name of one of its accounts."""

    def __init__(self, outside):
        self.outside = outside

    def command(self, user):
        return [*self.outside.command(None), "/linux.sh", "run", *(["runuser", "-u", user, "--"] if user else [])]

    def sh(self, script, *, user=None, check=True, **options):
        return self.run("sh", "-ec", script, user=user, check=check, **options).stdout.strip()

    def condorbox(self, *arguments, user=None, folder=".", check=True):
        """This checkout's, as someone who has logged in there. A user other than root needs the group docker."""
        program = ("env", "-C", folder, "PYTHONPATH=/repo/src", "python3", "-Bm", "condorbox")
        return self.run(*program, *arguments, user=user, check=check, timeout=800)


class Linux(Engine):
    """Its Docker, as the host reaches it. It sees the pool's folder at the same path, and ends with the pool."""

    kind, is_podman = "linux", False

    def __init__(self, pool, *dockerd_options, memory="4G"):
        self.pool = pool
        pool.folder.chmod(0o755)
        socket = pool.folder / "linux.sock"
        self.host = f"unix://{socket}"
        self.env = os.environ | {"DOCKER_HOST": self.host}
        options = ["--cap-add=SYS_PTRACE", "--cap-add=NET_ADMIN", "--device=/dev/net/tun"]
        options += ["--security-opt=seccomp=unconfined", "--tmpfs=/dev/shm:exec,size=100%"]  # it holds the memory
        options += [f"--volume={pool.folder}:{pool.folder}", f"--volume={REPO}:/repo:ro"]
        options += [f"--volume={SCRIPT}:/linux.sh:ro", "--volume=/var/lib/linux"]
        options += ["--cpu-shares=8192"]  # it holds a whole pool, and crawls with one container's share of the host
        command = ["/linux.sh", "boot", socket, memory, *dockerd_options]
        outside = pool.start(
            "linux", image=bases.image("linux"), secret="", options=options, command=command, network="none"
        )
        self.machine = Machine(outside)

        def answers():
            assert outside.inspect()["State"]["Running"], outside.logs()
            return socket.exists() and self.docker("version", "--format={{.Server.Version}}", check=False)

        self.version = wait_for("its Docker to answer", answers)

    def ready_for_up(self, base="musl"):
        """Bring the runtime and that stand-in, and return the options of `condorbox up` that name them."""
        runtime, stand_in = image("init", base), bases.image(base)
        self.load(runtime, stand_in)
        return "--runtime", runtime, "--base", stand_in, "--internal"
