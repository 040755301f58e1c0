"""Lay the runtime on a base, once for each role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from condorbox.console import note, step
from condorbox.engine import Engine, Image
from condorbox.engine.archives import Recipe
from condorbox.images import lock, mini, names, recipes, trial
from condorbox.images.runtime import Runtime, Supplier, check_version
from condorbox.images.sources import VERSIONS
from condorbox.rules import layout
from condorbox.rules.messages import Problem

PLATFORMS = ("linux/amd64", "linux/arm64")
# Not org.condorbox.recipe: an image with that label may hold a proxy's password, and must not be used again.
RECIPE_LABEL = "org.condorbox.made-from"


@dataclass(frozen=True)
class Request:
    base: str | None = None
    roles: Sequence[str] = recipes.ROLES
    platform: str | None = None
    runtime: str | None = None
    repository: str = names.DEFAULT_REPOSITORY
    tag: str | None = None
    debian_from: str = "auto"
    refresh: bool = False
    any_htcondor: bool = False


def dockerfiles(request: Request) -> dict[str, str]:
    """What a build would run, with stand-in names for the images that only a build can name."""
    htcondor, base = VERSIONS["htcondor_tested"], request.base or recipes.DEBIAN
    stages = {
        "builder": recipes.builder(),
        "relocated": recipes.relocated("builder"),
        "runtime": recipes.runtime("relocated"),
    }
    runtime = request.runtime or "condorbox-runtime"
    roles = {role: recipes.role(role, runtime, htcondor, base, base, "") for role in request.roles}
    return {name: recipe.dockerfile for name, recipe in (({} if request.runtime else stages) | roles).items()}


def build(engine: Engine, request: Request) -> dict[str, str]:
    """Build, and return each role's image name. No name is given out until every image is whole."""
    lock.keep_images(engine)
    base = _fetch(engine, "--base", request.base, request.platform) if request.base else None
    if base and base.has_triggers:
        raise Problem(f"--base {request.base} has ONBUILD steps, which would run inside it. Use an image made from it")
    platform = base.platform if base else request.platform or engine.platform
    if platform not in PLATFORMS:
        raise Problem(f"cannot build for {platform}: HTCondor is packaged for {' and '.join(PLATFORMS)} only")
    supplier = Supplier(
        engine, platform, request.debian_from, refresh=request.refresh, any_htcondor=request.any_htcondor
    )
    default_base = supplier.order_default_base() if not base and set(request.roles) != {"init"} else None
    runtime = _pinned(engine, request.runtime, platform) if request.runtime else supplier.runtime()
    check_version(runtime.htcondor)
    if not request.runtime and runtime.htcondor != VERSIONS["htcondor_tested"] and platform == engine.platform:
        trial.require_a_working_pool(engine, runtime)

    if request.runtime and "mini" in request.roles:
        require_file(engine, request.runtime, "config.d/85-minicondor.conf")
    if base and "head" in request.roles and base.size > 10**9:
        note("note: the head runs no jobs and gains nothing from a big base. `--role head` alone makes a small one")
    base_name = request.base or ""
    if default_base:
        base_name = default_base()
        base = _fetch(engine, "the default base", base_name, platform)
    base_id, digest = (base.id, base.digest) if base else ("", "")
    paths = engine.read_paths(base_id, mini.BASE_PATHS, platform) if "mini" in request.roles else None
    has_home = bool(base and base.sets_home)
    wanted = {
        role: recipes.role(role, runtime.image, runtime.htcondor, base_id, base_name, digest, paths, has_home)
        for role in request.roles
    }
    built = _assemble(engine, wanted, platform)

    tag = request.tag or names.default_tag(runtime.htcondor, request.base)
    if not request.tag and platform != engine.platform:
        tag += f"-{supplier.architecture}"
    images = {role: f"{request.repository}/{role}:{tag}" for role in built}
    for role, name in images.items():
        engine.tag(built[role], name)
    return images


def runtime_alone(engine: Engine, runtime: str | None, debian_from: str) -> str:
    """The id of an image that has /opt/htcondor for this engine: that of --runtime, or our own."""
    lock.keep_images(engine)
    if runtime:
        return _pinned(engine, runtime, engine.platform).image
    return Supplier(engine, engine.platform, debian_from, refresh=False).runtime().image


def require_file(engine: Engine, runtime: str, file: str) -> None:
    """Refuse a --runtime that is too old to have this file."""
    image = engine.image(runtime)
    if image and not engine.read_paths(image.id, [f"{layout.RUNTIME}/{file}"], image.platform):
        raise Problem(f"--runtime {runtime} is from an older condorbox. Name an init image that this one built")


def push(engine: Engine, images: Mapping[str, str]) -> dict[str, str]:
    """Push what `build` made, and return each role's digest."""
    digests = {}
    for role, name in images.items():
        with step(f"Pushing {name}") as progress:
            digests[role] = engine.push(name, progress)
    return digests


def _assemble(engine: Engine, wanted: Mapping[str, Recipe], platform: str) -> dict[str, str]:
    """Each role's image id. An image made from the same recipe before is used again."""
    labels = {role: f"{RECIPE_LABEL}={recipe.digest()}-{platform}" for role, recipe in wanted.items()}
    built = {role: engine.labelled(labels[role]) for role in wanted}
    missing = [role for role in wanted if not built[role]]
    if missing:
        with step(f"Building {', '.join(missing)}") as progress:
            for role in missing:
                recipe = replace(wanted[role], dockerfile=f"{wanted[role].dockerfile}LABEL {labels[role]}\n")
                built[role] = engine.assemble(recipe, platform, progress)
    return {role: image for role, image in built.items() if image}


def _fetch(engine: Engine, option: str, name: str, platform: str | None) -> Image:
    """The local image of that name if it is for this platform, else the registry's."""
    image = engine.image(name, platform)
    if not image or (platform and image.platform != platform and image.digest):
        with step(f"Pulling {name}") as progress:
            engine.pull(name, platform, progress)
        image = engine.image(name, platform)
    if not image or (platform and image.platform != platform):
        raise Problem(f"{option} {name} is not an image for {platform}. Name another, or change --platform")
    return image


def _pinned(engine: Engine, name: str, platform: str) -> Runtime:
    image = _fetch(engine, "--runtime", name, platform)
    if recipes.HTCONDOR_LABEL not in image.labels:
        raise Problem(f"--runtime {name} holds no condorbox runtime. Name an init image from an earlier build")
    return Runtime(image.id, image.labels[recipes.HTCONDOR_LABEL])
