"""The helper containers that a killed command left. One may hold the password, and each keeps volumes in use."""

from condorbox.engine import Container, Engine
from condorbox.pool.plan import HELPER_LABEL, IMAGE_OF


def left_behind(engine: Engine, pool: str) -> list[Container]:
    """The caller must hold the lock, or this would include the helpers of a command that is still running."""
    # The last release gave them no label, so those are known by their volume and their command.
    using = (engine.using(f"{pool}-{role}-credentials") for role in IMAGE_OF)
    unlabelled = [each for found in using for each in found if "condorbox-node credentials " in each.command]
    return list({each.name: each for each in (*engine.containers(f"{HELPER_LABEL}={pool}"), *unlabelled)}.values())


def clear(engine: Engine, pool: str) -> None:
    for helper in left_behind(engine, pool):
        engine.remove_container(helper.name, patience=0)
