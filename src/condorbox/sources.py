"""What images are made from: rendered Dockerfiles, and build contexts that hash the same everywhere."""

import hashlib
import io
import re
import tarfile
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import jinja2

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the folders inside the package; a checkout has them beside src/.
ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]
IMAGES = ROOT / "images"
VERSIONS: Mapping[str, str] = tomllib.loads((IMAGES / "versions.toml").read_text())
CONTENTS = tomllib.loads((IMAGES / "runtime/contents.toml").read_text())
PACKAGES: list[str] = CONTENTS["packages"]


def quoted(text: str) -> str:
    """A Dockerfile string in which nothing expands."""
    return '"' + re.sub(r'([\\"$])', r"\\\1", text) + '"'


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(IMAGES), undefined=jinja2.StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["quoted"] = quoted


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values).strip() + "\n"


def tree(source: Path, target: str) -> dict[str, bytes]:
    """The files below a folder, by their path in a build context."""
    paths = (p for p in source.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    return {f"{target}/{p.relative_to(source).as_posix()}": p.read_bytes() for p in paths}


def archive(
    files: Mapping[str, bytes], shared_folders: tuple[str, ...] = (), links: Mapping[str, str] | None = None
) -> bytes:
    """A tar file with fixed order, owners, times and modes. Scripts are executable."""
    links = links or {}
    folders = {str(parent) for name in [*files, *shared_folders, *links] for parent in Path(name).parents} - {"."}
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name in sorted({*folders, *shared_folders, *files, *links}):
            entry, content = tarfile.TarInfo(name), files.get(name, b"")
            entry.size = len(content)
            if name in files:
                entry.mode = 0o755 if content.startswith(b"#!") else 0o644
            elif name in links:
                entry.type, entry.mode, entry.linkname = tarfile.SYMTYPE, 0o777, links[name]
            else:
                entry.type, entry.mode = tarfile.DIRTYPE, 0o1777 if name in shared_folders else 0o755
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@dataclass(frozen=True)
class Recipe:
    dockerfile: str
    files: Mapping[str, bytes]
    shared_folders: tuple[str, ...] = ()
    links: Mapping[str, str] = field(default_factory=dict)

    def context(self) -> bytes:
        return archive({**self.files, "Dockerfile": self.dockerfile.encode()}, self.shared_folders, self.links)

    def split(self) -> tuple["Recipe", list[str]]:
        """The steps up to the last that adds files, and the instructions after it, which only set metadata."""
        lines = [line for line in self.dockerfile.replace("\\\n", "").splitlines() if line and line[0] != "#"]
        end = 1 + max(index for index, line in enumerate(lines) if line.startswith("COPY "))
        return replace(self, dockerfile="\n".join(lines[:end])), lines[end:]

    def digest(self) -> str:
        return hashlib.sha256(self.context()).hexdigest()[:16]
