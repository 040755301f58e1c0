"""Images that move from one engine to another, and images for another architecture."""

import json

import pytest

from tests.support import bases, engines
from tests.support.images import SCRATCH, foreign_init, image
from tests.support.nodes import NODE
from tests.support.shell import CACHE, docker, exclusive, pipe, run, unpack

pytestmark = pytest.mark.engines
FOREIGN = f"linux/{bases.OTHER_ARCHITECTURE}"


@pytest.mark.timeout(1800)
def test_each_engine_loads_builds_on_and_runs_the_others_images(pool):
    machines = [engines.Engine(pool, kind) for kind in engines.KINDS]
    made = {"host": image("submit", "musl")}
    docker("save", "-o", pool.folder / "host.tar", made["host"])
    for engine in machines:
        engine.load(bases.image("musl"), image("init", "musl"))
        choices = ("--base", bases.image("musl"), "--runtime", image("init", "musl"))
        engine.condorbox("build", *choices, "--role=submit", "--tag", engine.kind)
        made[engine.kind] = f"localhost/condorbox/submit:{engine.kind}"
        engine.own("save", "-o", pool.folder / f"{engine.kind}.tar", made[engine.kind])

    for maker, name in made.items():
        context = pool.file(f"on-{maker}/Dockerfile", f"FROM {name}\nRUN echo {maker} >/maker\n").parent
        for engine in (each for each in machines if each.kind != maker):
            engine.own("load", "-i", pool.folder / f"{maker}.tar")
            engine.own("build", "--network=none", "-t", "localhost/derived", context)
            engine.own("save", "-o", pool.folder / f"{maker}-{engine.kind}.tar", "localhost/derived")
            node = engine.start("localhost/derived", "mini").wait_until_ready()
            assert node.script("cat /maker").output() == maker
            engine.docker("rm", "-fv", node.container)
        if maker != "host":
            derived = f"{SCRATCH}{pool.id}/{maker}"
            docker("load", "-i", pool.folder / f"{maker}.tar")
            docker("build", "--network=none", "-t", derived, context)
            docker("rmi", name)
            assert pool.start("mini", image=derived).wait_until_ready().script("cat /maker").output() == maker
            pool.remove("mini")


def test_a_base_of_several_platforms_on_the_containerd_store(pool):
    engine, base = engines.Engine(pool, "containerd"), f"{engines.REGISTRY}/both-stand-in:1"
    context = pool.file("base/Dockerfile", "FROM scratch\nARG TARGETARCH\nENV FOR=$TARGETARCH\nCOPY . /\n").parent
    engine.own("build", "--platform=linux/amd64,linux/arm64", "--push", "-t", base, context)
    engine.load(foreign_init(), image("init", "musl"))

    def built(runtime, *platform):
        engine.condorbox("build", "--base", base, "--runtime", runtime, *platform, "--role=head", "--tag=1")
        (found,) = json.loads(engine.docker("image", "inspect", "localhost/condorbox/head:1"))
        assert f"FOR={found['Architecture']}" in found["Config"]["Env"]
        return found["Architecture"]

    assert built(foreign_init(), "--platform", FOREIGN) == bases.OTHER_ARCHITECTURE
    assert built(image("init", "musl")) == bases.ARCHITECTURE
    # Now with only this machine's platform pulled.
    engine.docker("rmi", base)
    engine.docker("pull", base)
    assert built(foreign_init(), "--platform", FOREIGN) == bases.OTHER_ARCHITECTURE


def emulator():
    """Unpacked, since installing it would register it for the whole machine."""
    with exclusive("qemu"):
        if not (CACHE / "qemu").exists():
            unpack("qemu-user-static", CACHE / "qemu")
    return CACHE / "qemu/usr/bin" / f"qemu-{ {'arm64': 'aarch64', 'amd64': 'x86_64'}[bases.OTHER_ARCHITECTURE] }-static"


@pytest.mark.timeout(1800)
def test_a_runtime_for_another_architecture_runs_a_job_under_qemu(pool):
    container, root = docker("create", f"--label={pool.label}", foreign_init()), pool.owned_folder("root", 0)
    pipe(["docker", "export", container], ["tar", "-xC", root])
    assert run(root / "bin/sh", check=False, shell=True).returncode == 126  # this machine cannot run it
    machine = (root / "bin/sh").read_bytes()[18]
    # A user namespace has binfmt_misc entries of its own.
    script = rf"""
        mount -t binfmt_misc none /mnt
        printf %s ':qemu:M:18:\x{machine:x}\x00::/qemu:PF' >/mnt/register
        for folder in proc sys dev; do mkdir -p /root/$folder; mount --rbind /$folder /root/$folder; done
        exec chroot /root {NODE} mini
        """
    options = [*engines.POWERS, f"--volume={root}:/root", f"--volume={emulator()}:/qemu:ro"]
    command = ["unshare", "--map-users=all", "--map-groups=all", "--mount", "sh", "-ec", script]
    node = pool.start("mini", image=bases.image("engines"), secret="", options=options, command=command)
    enter = ["nsenter", "--target=1", "--user", "--mount", "chroot", "/root"]
    node.command = lambda _: ["docker", "exec", "-i", node.container, *enter]
    node.wait_for_log("'Ready' for STARTD", timeout=600)
    job = node.submit("executable = /bin/sh\narguments = \"-c 'uname -m'\"")
    assert f"qemu-{job.output(timeout=600)}-static" == emulator().name
