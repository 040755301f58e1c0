"""Check and make the names of images and pools. Only checked names reach a Dockerfile."""

import hashlib
import re

from condorbox import __version__
from condorbox.console import Error

DEFAULT_REPOSITORY = "localhost/condorbox"
CACHE = "localhost/condorbox-cache"

# The grammar of the OCI distribution specification.
_LABEL = r"[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_HOST = rf"(?:{_LABEL}(?:\.{_LABEL})+(?::[0-9]+)?|{_LABEL}:[0-9]+)"
_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_NAME = rf"(?:{_HOST}/)?{_PART}(?:/{_PART})*"
_TAG = r"[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,127}"


def _checked(option: str, value: str, pattern: str, example: str) -> str:
    value = value.strip()
    if len(value) > 400 or not re.fullmatch(pattern, value):
        raise Error(f"{option} {value[:80]!r} is malformed. Write it like {example}")
    return value


def image(option: str, value: str) -> str:
    pattern = rf"{_NAME}(?::{_TAG})?(?:@sha256:[0-9a-f]{{64}})?"
    return _checked(option, value, pattern, "ubuntu:24.04, with the name in lower case")


def repository(value: str) -> str:
    example = "registry.example.org/team/condorbox, in lower case and with no tag"
    return _checked("--repository", value.strip().rstrip("/"), f"{_NAME}|{_HOST}", example)


def tag(value: str) -> str:
    return _checked("--tag", value, _TAG, "v1.2, in at most 128 letters, digits, dots and dashes")


def pool(value: str) -> str:
    example = "my-pool, in at most 40 letters, digits and dashes"
    return _checked("--name", value.lower(), r"[a-z0-9](?:[a-z0-9-]{0,38}[a-z0-9])?", example)


def default_tag(htcondor: str, base: str | None) -> str:
    """Our version, HTCondor's and the base. A base that has to be cut short gets a hash to stay unique."""
    slug = re.sub(r"[^a-zA-Z0-9_.]+", "-", base or "debian")
    if len(slug) > 80:
        slug = f"{slug[:70]}-{hashlib.sha256(slug.encode()).hexdigest()[:8]}"
    return f"{__version__}-htcondor{htcondor}-{slug}"
