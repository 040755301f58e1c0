"""The files that images are made from, in a checkout or in the wheel."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the folders inside the package; a checkout has them beside src/.
ROOT = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parents[1]
IMAGES = ROOT / "images"
VERSIONS: Mapping[str, str] = tomllib.loads((IMAGES / "versions.toml").read_text())
CONTENTS = tomllib.loads((IMAGES / "runtime/contents.toml").read_text())


def read(path: Path) -> bytes:
    """All of these files are text. A copy from Windows may have CRLF, with which no script would run."""
    return path.read_bytes().replace(b"\r\n", b"\n")


def tree(source: Path, target: str) -> dict[str, bytes]:
    """The files below a folder, by their path in a build context."""
    paths = (p for p in source.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    return {f"{target}/{p.relative_to(source).as_posix()}": read(p) for p in paths}
