"""Names of container images: which are the same, and which a pattern allows."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

HUB, HUB_ALIASES, OFFICIAL = "docker.io", ("index.docker.io", "registry-1.docker.io"), "library/"
# The grammar of the OCI distribution specification.
_LABEL = r"[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?"
_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
HOST = rf"(?:{_LABEL}(?:\.{_LABEL})+(?::[0-9]+)?|{_LABEL}:[0-9]+)"
REPOSITORY = rf"(?:{HOST}/)?{_PART}(?:/{_PART})*"
TAG = r"[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,127}"
NAME = rf"{REPOSITORY}(?::{TAG})?(?:@sha256:[0-9a-f]{{64}})?"
LONGEST = 400


@dataclass(frozen=True)
class Image:
    host: str
    path: str
    version: str  # :TAG or @DIGEST

    def __str__(self) -> str:
        return f"{self.host}/{self.path}{self.version}"

    def spellings(self) -> str:
        """A regular expression for each way that a job may name it. It has no backslash, which config would mangle."""
        host, path = f"(?i:{self.host})/", self.path
        if self.host == HUB:
            host = f"((?i:{'|'.join((HUB, *HUB_ALIASES))})/)" + "?" * (
                not _is_host(path.partition("/")[0]) or "/" not in path
            )
            path = re.sub(f"^{OFFICIAL}(?=[^/]*$)", f"({OFFICIAL})?", path)
        version = {":latest": "(:latest)?"}.get(self.version, self.version)
        any_tag = "(:[^@/]+)?" * version.startswith("@")
        return f"^(docker://)?{host}{path}{any_tag}{version}$".replace(".", "[.]")

    def matches(self, pattern: str) -> bool:
        """A `*` stands for any text, but in the host for no more than the host. With no tag, any version matches."""
        if pattern == "*":
            return True
        wanted = _split(pattern, version="*")
        return all(map(fnmatchcase, (self.host, self.path, self.version), (wanted.host, wanted.path, wanted.version)))


def _is_host(first: str) -> bool:
    return first == "localhost" or "." in first or ":" in first


def _split(text: str, version: str) -> Image:
    """As Docker reads a name. A digest wins over a tag."""
    name, at, digest = text.removeprefix("docker://").partition("@")
    first, slash, rest = name.partition("/")
    host, path = (first.lower(), rest) if slash and _is_host(first) else (HUB, name)
    path, colon, tag = path.partition(":")
    host = HUB if host in HUB_ALIASES else host
    is_official = host == HUB and "/" not in path and path != "*"
    return Image(host, OFFICIAL * is_official + path, at + digest or colon + tag or version)


def parse(text: str) -> Image | None:
    """None if it is no image's name."""
    is_valid = len(text) <= LONGEST and re.fullmatch(f"(?:docker://)?{NAME}", text)
    return _split(text, version=":latest") if is_valid else None


def are_the_same(one: str, other: str) -> bool:
    return parse(one) == parse(other)
