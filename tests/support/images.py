"""Our images on the test bases, built by the product's own code."""

import functools
import os
import re

from condorbox import build
from condorbox.engine import Engine
from tests.support import bases
from tests.support.shell import exclusive

RUNTIME = os.environ.get("CONDORBOX_TEST_RUNTIME")  # an init image to test, instead of this tree's runtime
NAMES = {"init": "init", "head": "head", "submit": "submit", "worker": "worker-gpu", "mini": "worker-gpu"}


@functools.cache
def _built(base):
    repository = f"localhost/condorbox-test/{re.sub('[^a-z0-9]+', '-', base.lower())}"
    request = build.Request(
        base=bases.image(base), repository=repository, tag="test", debian_from="mirror", runtime=RUNTIME
    )
    with exclusive("images"):
        return build.build(Engine(), request)


def image(role, base="debian12"):
    return _built(base)[NAMES[role]]
