"""Record which Debian packages the runtime holds: a CycloneDX SBOM and their licence texts."""

import json
import shutil
import subprocess
from collections.abc import Set
from pathlib import Path
from urllib.parse import quote

FIELDS = "${Package} ${Version} ${Architecture} ${source:Package} ${source:Version}\n"


def owners(files: Set[Path]) -> list[str]:
    """The installed packages that any of these files belong to."""
    names = {str(path) for path in files}
    listings = sorted(Path("/var/lib/dpkg/info").glob("*.list"))
    return [listing.stem for listing in listings if not names.isdisjoint(listing.read_text().splitlines())]


def component(name: str, version: str, architecture: str, source: str, source_version: str) -> object:
    return {
        "type": "library",
        "name": name,
        "version": version,
        "purl": f"pkg:deb/debian/{name}@{quote(version, safe='')}?arch={architecture}",
        "properties": [
            {"name": "debian:source-package", "value": source},
            {"name": "debian:source-version", "value": source_version},
            {"name": "condorbox:licence-text", "value": f"licenses/{name}"},
        ],
    }


def write(share: Path, files: Set[Path]) -> None:
    query = ["dpkg-query", "--show", f"--showformat={FIELDS}", *owners(files)]
    packages = [line.split() for line in subprocess.check_output(query, text=True).splitlines()]
    # Debian's copyright files refer to the common licences instead of quoting them.
    shutil.copytree("/usr/share/common-licenses", share / "licenses/common-licenses", symlinks=True)
    for name, *_ in packages:
        shutil.copy(f"/usr/share/doc/{name}/copyright", share / "licenses" / name)
    components = [component(*package) for package in packages]
    sbom = {"bomFormat": "CycloneDX", "specVersion": "1.6", "version": 1, "components": components}
    (share / "sbom.cdx.json").write_text(json.dumps(sbom, indent=1) + "\n")
