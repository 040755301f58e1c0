"""Let workers give each job a cgroup, where the engine offers that."""

from collections.abc import Mapping
from dataclasses import replace

from condorbox.engine import Engine
from condorbox.pool.plan import Plan
from condorbox.rules.layout import RUNTIME

CELLS = f"{RUNTIME}/entrypoint/guard/cells.py"


def _can_use_them(engine: Engine, name: str) -> bool:
    """An older runtime, as from --runtime or a pool that has kept its images, would start no job there."""
    image = engine.image(name)
    return bool(image and engine.read_paths(image.id, [CELLS], image.platform))


def for_workers(engine: Engine, plans: Mapping[str, Plan]) -> dict[str, Plan]:
    settings = engine.writable_cgroup()
    images = {each.image for each in plans.values() if settings and each.role == "worker"}
    able = {image for image in images if _can_use_them(engine, image)}
    return {
        seat: replace(each, settings={**each.settings, **settings}) if each.image in able else each
        for seat, each in plans.items()
    }
