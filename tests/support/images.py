"""Our images on the test bases, built by the product's own code."""

import functools
import hashlib
import os
import re
from concurrent.futures import ThreadPoolExecutor

from condorbox.engine import Engine
from condorbox.images import build
from tests.support import bases
from tests.support.shell import REPO, docker, exclusive

RUNTIME = os.environ.get("CONDORBOX_TEST_RUNTIME")  # an init image to test, instead of this tree's runtime
CHECKOUT = hashlib.sha256(bytes(REPO)).hexdigest()[:6]  # in images' names, so that two checkouts can test at once
TAG = f"test-{CHECKOUT}"
SCRATCH = f"localhost/condorbox-test/scratch-{CHECKOUT}-"  # images under it are removed at the end of a run
NAMES = {"init": "init", "head": "head", "submit": "submit", "worker": "worker-gpu", "mini": "worker-gpu"}


def _build(name, **choices):
    repository = f"localhost/condorbox-test/{name}"
    request = build.Request(repository=repository, tag=TAG, debian_from="mirror", runtime=RUNTIME, **choices)
    with exclusive(f"{name}-images"):
        return build.build(Engine(), request)


@functools.cache
def _build_shared_layers():
    """Once these are there, several bases can be built on at once."""
    _build("shared", roles=["init"])


@functools.cache
def _built(base, roles):
    with ThreadPoolExecutor() as beside:
        layers = beside.submit(_build_shared_layers)
        base_image = bases.image(base)
        layers.result()
    return _build(re.sub("[^a-z0-9]+", "-", base.lower()), base=base_image, roles=roles)


def image(role, base="debian12"):
    """`mini` is the command that any image has. The mini image is `minicondor`, and is built only when asked for."""
    if role == "minicondor":
        return _built(base, ("mini",))["mini"]
    return _built(base, tuple(dict.fromkeys(NAMES.values())))[NAMES[role]]


def foreign_init():
    """The init image for the architecture that this machine cannot run."""
    return _build("foreign", roles=["init"], platform=f"linux/{bases.OTHER_ARCHITECTURE}")["init"]


def tags(repository, **options):
    return docker("images", "--format={{.Repository}}:{{.Tag}}", f"{repository}/*", **options).split()


def fingerprint(name, docker=docker):
    """Of all that is in an image's runtime: each file's content and time, each link, and all modes and owners."""
    script = """cd /opt/htcondor; find . -type f -exec sha256sum {} + | sort
        find . -type d -exec stat -c '%n %f %u %g' {} + -o -exec stat -c '%N %f %u %g %Y' {} + | sort"""
    return docker("run", "--rm", "--network=none", "--entrypoint=/opt/htcondor/libexec/sh", name, "-ec", script)
