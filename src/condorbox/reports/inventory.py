"""The pools on an engine, their volumes, and our images."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from rich.filesize import decimal as size
from rich.table import Table

from condorbox.console import grid
from condorbox.engine import Engine
from condorbox.pool import belongings, saved_options
from condorbox.pool.options import Options
from condorbox.pool.plan import POOL_LABEL
from condorbox.rules.messages import plain


def _pool(engine: Engine, name: str, chosen: Options, sizes: Mapping[str, int]) -> dict[str, Any]:
    label = f"{POOL_LABEL}={name}"
    running = sum(node.state == "running" for node in engine.containers(label))
    state = "half restored" if saved_options.is_half_restored(engine, name) else "up" if running else "down"
    volumes = {volume: sizes.get(volume) for volume in sorted(engine.volumes(label))}
    return {"name": name, "state": state, "containers": running, "base": chosen.base, "volumes": volumes}


def read(engine: Engine) -> dict[str, Any]:
    """Sizes are in bytes, or None where the engine does not say."""
    options = belongings.every_pools_options(engine)
    sizes = engine.volume_sizes() if options else {}
    pools = [_pool(engine, name, chosen, sizes) for name, chosen in options.items()]
    return {"pools": pools, "images": list(map(asdict, belongings.images(engine, options)))}


def tables(found: Mapping[str, Any]) -> Iterator[Table]:
    """Those that have a row."""
    pools, images = grid("POOL", "STATE", "CONTAINERS", "BASE", "VOLUMES"), grid("IMAGE", "SIZE", "USED BY")
    for pool in found["pools"]:
        sizes = list(pool["volumes"].values())
        volumes = str(len(sizes)) + ("" if None in sizes else f", {size(sum(sizes))}")
        row = (pool["name"], pool["state"], str(pool["containers"]), pool["base"] or "the default", volumes)
        pools.add_row(*map(plain, row))
    for image in found["images"]:
        name = image["name"][:19] if image["name"].startswith("sha256:") else image["name"]
        images.add_row(name, size(image["size"]), plain(", ".join(image["used_by"])) or "nothing")
    return (table for table in (pools, images) if table.row_count)
