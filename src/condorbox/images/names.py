"""Check and make the names of images and pools. Only checked names reach a Dockerfile."""

import hashlib
import re

from condorbox import __version__
from condorbox.rules import images
from condorbox.rules.messages import Problem

DEFAULT_REPOSITORY = "localhost/condorbox"


def _checked(option: str, value: str, pattern: str, example: str) -> str:
    value = value.strip()
    if len(value) > images.LONGEST or not re.fullmatch(pattern, value):
        raise Problem(f"{option} {value[:80]!r} is malformed. Write it like {example}")
    return value


def image(option: str, value: str) -> str:
    return _checked(option, value, images.NAME, "ubuntu:24.04, with the name in lower case")


def repository(value: str) -> str:
    example = "registry.example.org/team/condorbox, in lower case and with no tag"
    return _checked("--repository", value.strip().rstrip("/"), f"{images.REPOSITORY}|{images.HOST}", example)


def tag(value: str) -> str:
    return _checked("--tag", value, images.TAG, "v1.2, in at most 128 letters, digits, dots and dashes")


def pool(value: str) -> str:
    example = "my-pool, in at most 40 letters, digits and dashes"
    return _checked("--name", value.lower(), r"[a-z0-9](?:[a-z0-9-]{0,38}[a-z0-9])?", example)


def default_tag(htcondor: str, base: str | None) -> str:
    """Our version, HTCondor's and the base. A base that has to be cut short gets a hash to stay unique."""
    slug = re.sub(r"[^a-zA-Z0-9_.]+", "-", base or "debian")
    if len(slug) > 80:
        slug = f"{slug[:70]}-{hashlib.sha256(slug.encode()).hexdigest()[:8]}"
    return f"{__version__}-htcondor{htcondor}-{slug}"
