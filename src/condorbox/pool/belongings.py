"""What we keep on an engine, and which of it nothing uses. Whatever cannot be shown to be ours is left out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from condorbox import __version__
from condorbox.engine import CACHE, Container, Engine
from condorbox.engine.inventory import Stored
from condorbox.engine.volume_files import EMPTY_IMAGE
from condorbox.images import lock as image_lock
from condorbox.images import names, recipes
from condorbox.images.build import PLATFORMS, RECIPE_LABEL
from condorbox.images.runtime import Supplier
from condorbox.pool import helpers, lock, saved_options
from condorbox.pool.options import Options
from condorbox.pool.plan import HELPER_LABEL, POOL_IMAGES, POOL_LABEL
from condorbox.pool.pool import is_draining

OCI = "org.opencontainers.image"
# The rest of the cache is built by us. This repository only lends a name to an image that has none.
BORROWED = f"{CACHE}/nameless:"


@dataclass(frozen=True)
class Kept:
    """One name of an image of ours, or its id if it has none."""

    name: str
    size: int
    used_by: list[str]  # pools, or else "a container"


def pools(engine: Engine) -> list[str]:
    labels = [*engine.volume_labels(POOL_LABEL).values(), *(each.labels for each in engine.containers(POOL_LABEL))]
    return sorted({each[POOL_LABEL] for each in labels})


def _base(image: Stored) -> str | None:
    base = image.labels.get(recipes.BASE_NAME_LABEL)
    return base if base and not base.startswith(CACHE) else None


def _role(name: str, image: Stored) -> str | None:
    """If it is a name that we chose, and not one from --tag or --repository."""
    place, _, tag = name.rpartition(":")
    repository, _, role = place.rpartition("/")
    if repository != names.DEFAULT_REPOSITORY or image.labels.get(f"{OCI}.title") != f"condorbox {role}":
        return None
    ours = names.default_tag(image.labels.get(recipes.HTCONDOR_LABEL, ""), _base(image))
    ours = image.labels.get(f"{OCI}.version", "") + ours.removeprefix(__version__)
    if role == "init":  # its tag names the base of its build, and its labels name none
        return role if tag.startswith(ours.removesuffix("debian")) else None
    return role if tag in (ours, *(f"{ours}-{each.partition('/')[2]}" for each in PLATFORMS)) else None


def _our_names(engine: Engine, image: Stored) -> list[str]:
    if image.tags:
        cached = (name for name in image.tags if name.startswith(f"{CACHE}/"))
        own = [
            name for name in cached if not name.startswith(BORROWED) or len(image.tags) > 1 or _we_built(engine, image)
        ]
        return own + [name for name in image.tags if _role(name, image)]
    return [image.id] if not image.was_pulled_by_digest and _we_built(engine, image) else []


def _we_built(engine: Engine, image: Stored) -> bool:
    """An image that was built on ours has our labels too, but a last step of its own."""
    return RECIPE_LABEL in image.labels and RECIPE_LABEL in engine.last_step(image.id)


def _needed(engine: Engine, chosen: Options, stored: list[Stored]) -> set[str]:
    """The names and ids of what the pool's next `up` would look for."""
    bases = {chosen.base, *chosen.image}
    named = {name: engine.image(name) for name in filter(None, (*bases, chosen.runtime))}
    needed = {EMPTY_IMAGE, *(image.id for image in named.values() if image)}
    for image in stored:
        needed |= {name for name in image.tags if _role(name, image) in POOL_IMAGES and _base(image) in bases}
    for platform in {engine.platform, *(image.platform for image in named.values() if image)}:
        supplier = Supplier(engine, platform, "auto", refresh=False)
        needed |= {*([] if chosen.runtime else supplier.caches()), *([] if chosen.base else [supplier.default_base])}
    return needed


def _has_drained(container: Container) -> bool:
    has_ended = container.state in ("exited", "stopped")  # Podman has both
    return is_draining(container) and has_ended and POOL_LABEL in (container.labels or ())


def images(engine: Engine, options: Mapping[str, Options]) -> list[Kept]:
    """`options` are those of every pool."""
    stored, containers = engine.stored_images(), [each for each in engine.every_container() if not _has_drained(each)]
    in_containers = {each.image for each in containers}
    needs = {pool: _needed(engine, chosen, stored) for pool, chosen in options.items()}
    for pool, needed in needs.items():
        needed |= {node.image for node in engine.containers(f"{POOL_LABEL}={pool}") if not _has_drained(node)}
    found = []
    for image in stored:
        users = ["a container"] * (image.id in in_containers)
        for name in _our_names(engine, image):
            found += [Kept(name, image.size, [pool for pool in needs if needs[pool] & {name, image.id}] or users)]
    return sorted(found, key=lambda each: each.name)


def every_pools_options(engine: Engine) -> dict[str, Options]:
    return {pool: saved_options.load(engine, pool) or Options() for pool in pools(engine)}


def _leftovers(engine: Engine, pool: str) -> list[Container]:
    """Workers that have drained, and the helpers of commands that were killed. The caller must hold the lock."""
    drained = filter(_has_drained, engine.containers(f"{POOL_LABEL}={pool}"))
    return [*drained, *helpers.left_behind(engine, pool)]


def prune(engine: Engine, *, dry_run: bool) -> Iterator[str]:
    """Remove what nothing uses, and yield the name of each."""
    for pool in sorted({*pools(engine), *(each.labels[HELPER_LABEL] for each in engine.containers(HELPER_LABEL))}):
        with lock.held(pool):
            for container in _leftovers(engine, pool):
                if not dry_run:
                    engine.remove_container(container.name, patience=0)
                yield f"container {container.name}"
    with image_lock.alone(engine):
        for image in images(engine, every_pools_options(engine)):
            if not image.used_by and (dry_run or engine.remove_image(image.name)):
                yield f"image {image.name}"
