"""How large the runtime is, and how long it takes to reach an image or a volume."""

import gzip
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.latency import spread, timed
from condorbox.engine import Engine
from condorbox.images import build
from tests.support import bases
from tests.support.images import image
from tests.support.nodes import NODE, SH
from tests.support.pools import Pool
from tests.support.shell import docker

BASES = {"musl": "musl", "debian": "Debian", "debian12": "Debian with MPI and Dask", "tensorflow": "TensorFlow"}


@contextmanager
def new_base(name: str) -> Iterator[tuple[str, str]]:
    """A repository, and in it a stand-in with a new layer, for which no build is cached."""
    repository = f"localhost/condorbox-test/bench-{secrets.token_hex(4)}"
    base = f"{repository}/stand-in"
    docker("build", "--tag", base, "-", input=f"FROM {bases.image(name)}\nRUN echo {repository} >/new")
    try:
        yield repository, base
    finally:
        docker("rmi", *docker("images", "--format={{.Repository}}:{{.Tag}}", f"{repository}/*").split())


def build_all_roles(name: str) -> float:
    with new_base(name) as (repository, base):
        request = build.Request(base=base, repository=repository, debian_from="mirror")
        return timed(lambda: build.build(Engine(), request))


def inject() -> float:
    """Into a new volume, timed inside the container."""
    script = f"cut -d ' ' -f 1 /proc/uptime; {NODE} inject >&2; cut -d ' ' -f 1 /proc/uptime"
    with Pool() as pool:
        options = [pool.volume("runtime", "/docker-init"), f"--entrypoint={SH}"]
        began, ended = pool.once("-ec", script, role="init", options=options).stdout.split()
    return float(ended) - float(began)


def measure(rounds: int) -> list[list[str]]:
    image("init")  # so that the runtime is cached
    rows = [["", "condorbox", "Target"]]
    for name, title in BASES.items():
        times = [build_all_roles(name) for _ in range(rounds)]
        rows.append([f"Build all images on the {title} stand-in, s", spread(times), "under 10"])
    rows.append(["Copy the runtime into a volume, s", spread([inject() for _ in range(rounds)], 2), "under 1"])
    pack = ["/bin/sh", "-c", "tar -c /opt/htcondor 2>/dev/null"]
    packed = subprocess.check_output(["docker", "run", "--rm", "--network=none", image("init"), *pack])
    rows.append(["The runtime, MB", f"{len(packed) / 1e6:.0f}", ""])
    rows.append(["The runtime, gzipped, MB", f"{len(gzip.compress(packed, 6)) / 1e6:.1f}", ""])
    return rows
