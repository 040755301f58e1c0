"""The packages that fetch.sh unpacked: their files, and an inventory of those that the runtime holds."""

import email
import json
import shutil
import sys
from collections.abc import Iterable, Set
from email.message import Message
from pathlib import Path
from urllib.parse import quote

ROOT = Path("/target")


def real(path: Path) -> Path:
    """Follow links as if ROOT were the root. One that led out of it would find a file of another architecture."""
    while path.is_symlink():
        link = path.readlink()
        path = ROOT / link.relative_to("/") if link.is_absolute() else path.parent / link
    return path.resolve()


def find(name: str, folders: Iterable[str | Path]) -> Path:
    candidates = (real(ROOT / str(folder).lstrip("/") / name) for folder in folders)
    return next(filter(Path.is_file, candidates), None) or sys.exit(f"{name} is in none of the packages")


def _owners(files: Set[Path]) -> list[Message]:
    """The control fields of the packages that any of these files belong to."""
    names = {f"./{path.relative_to(ROOT)}" for path in files}
    listings = sorted(ROOT.glob("packages/*.list"))
    used = (listing for listing in listings if not names.isdisjoint(listing.read_text().splitlines()))
    return [email.message_from_bytes(listing.with_suffix(".control").read_bytes()) for listing in used]


def _component(package: Message) -> object:
    name, version = package["Package"], package["Version"]
    source, _, source_version = package.get("Source", name).partition(" ")
    return {
        "type": "library",
        "name": name,
        "version": version,
        "purl": f"pkg:deb/debian/{name}@{quote(version, safe='')}?arch={package['Architecture']}",
        "properties": [
            {"name": "debian:source-package", "value": source},
            {"name": "debian:source-version", "value": source_version.strip("()") or version},
            {"name": "condorbox:licence-text", "value": f"licenses/{name}"},
        ],
    }


def write_inventory(share: Path, files: Set[Path]) -> None:
    """A CycloneDX SBOM, and the licence texts."""
    used = _owners(files)
    # Debian's copyright files refer to the common licences instead of quoting them.
    shutil.copytree(ROOT / "usr/share/common-licenses", share / "licenses/common-licenses", symlinks=True)
    for name in (package["Package"] for package in used):
        shutil.copy(ROOT / "usr/share/doc" / name / "copyright", share / "licenses" / name)
    sbom = {"bomFormat": "CycloneDX", "specVersion": "1.6", "version": 1, "components": list(map(_component, used))}
    (share / "sbom.cdx.json").write_text(json.dumps(sbom, indent=1) + "\n")
