"""The recipe of each image. Nothing here needs an engine."""

from collections.abc import Mapping

from condorbox import __version__
from condorbox.engine.archives import Recipe
from condorbox.images import mini
from condorbox.images.sources import CONTENTS, IMAGES, PACKAGE, ROOT, VERSIONS, read, tree
from condorbox.images.templates import render

ROLES = ("init", "head", "submit", "worker-gpu", "mini")
DEBIAN = f"debian:{VERSIONS['suite']}-slim"
BASE_NAME_LABEL, BASE_ID_LABEL = "org.opencontainers.image.base.name", "org.condorbox.base-id"
HTCONDOR_LABEL = "org.condorbox.htcondor"
LIBRARY = "root/opt/htcondor/lib/python3/dist-packages"


def builder(native: str = "", target: str = "", *, snapshot: bool = True, any_htcondor: bool = False) -> Recipe:
    """The architectures are those of the engine and of the runtime. By default both are that of whoever runs it."""
    script = render(
        "runtime/fetch.sh.j2",
        suite=VERSIONS["suite"],
        snapshot=VERSIONS["snapshot"] if snapshot else "",
        htcondor="" if any_htcondor else VERSIONS["htcondor_tested"],
        native=native,
        target=target,
        tools=CONTENTS["build_tools"],
        packages=CONTENTS["packages"],
        left_out=CONTENTS["packages_left_out"],
    )
    return Recipe(render("runtime/builder.Dockerfile.j2", debian=DEBIAN), {"fetch.sh": script.encode()})


def relocated(builder_image: str) -> Recipe:
    names = ("relocate.py", "elf.py", "packages.py", "workaround_curl_plugin.py", "contents.toml")
    files = {name: read(IMAGES / "runtime" / name) for name in names}
    return Recipe(render("runtime/relocated.Dockerfile.j2", builder=builder_image), files)


def runtime(relocated_image: str) -> Recipe:
    files = {
        "root/finish.sh": read(IMAGES / "runtime/finish.sh"),
        "root/opt/htcondor/share/licenses/condorbox": read(ROOT / "LICENSE"),
        **tree(IMAGES / "runtime/files", "root/opt/htcondor"),
        **tree(ROOT / "entrypoint", "root/opt/htcondor/entrypoint"),
        **tree(PACKAGE / "rules", f"{LIBRARY}/condorbox/rules"),
        **tree(PACKAGE / "jobs", f"{LIBRARY}/condorbox/jobs"),
        f"{LIBRARY}/condorbox/__init__.py": b"",
        **tree(ROOT / "config.d", "root/opt/htcondor/config.d"),
    }
    return Recipe(render("runtime/Dockerfile.j2", relocated=relocated_image), files)


def role(
    name: str,
    runtime_image: str,
    htcondor: str,
    base: str,
    base_name: str,
    base_digest: str,
    base_paths: mini.Base | None = None,
    base_sets_home: bool = False,
) -> Recipe:
    own = mini.additions(base_paths or {}) if name == "mini" else None
    if name == "init":
        base, base_name, base_digest, base_sets_home = "scratch", "", "", False
    dockerfile = render(
        f"{name}/Dockerfile.j2",
        runtime=runtime_image,
        base=base,
        base_name=base_name,
        base_sets_home=base_sets_home,
        own=own,
        labels=_labels(name, htcondor, base_name, base_digest, base),
    )
    files = tree(IMAGES / "rootfs", "rootfs") | tree(IMAGES / name / "rootfs", "own") | dict(own.files if own else {})
    # A new volume takes the mode of the folder that it covers, and so suits any uid.
    return Recipe(dockerfile, files, ("rootfs/var/lib/htcondor",), own.links if own else {})


def _labels(name: str, htcondor: str, base_name: str, base_digest: str, base_id: str) -> Mapping[str, str]:
    # Those that we have no value for are emptied, or the base's would pass for ours.
    unknown = ("authors", "created", "documentation", "ref.name", "revision", "source", "url")
    oci = dict.fromkeys(unknown, "") | {
        "title": f"condorbox {name}",
        "version": __version__,
        "vendor": "condorbox",
        "licenses": "Apache-2.0",
        "base.name": base_name,
        "base.digest": base_digest,
    }
    ours = {HTCONDOR_LABEL: htcondor, BASE_ID_LABEL: base_id}
    return {f"org.opencontainers.image.{key}": oci[key] for key in sorted(oci)} | ours
