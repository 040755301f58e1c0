"""Keep `prune` away from the images that another command on this machine has built, and has yet to use."""

from contextlib import AbstractContextManager, ExitStack
from functools import cache

from condorbox.engine import Engine, locks

_until_we_exit = ExitStack()


@cache
def _share(engine: str) -> None:
    _until_we_exit.enter_context(locks.held(f"images.{engine}", "A prune is removing images", shared=True))


def keep_images(engine: Engine) -> None:
    """For as long as this process lives."""
    _share(engine.identity)


def alone(engine: Engine) -> AbstractContextManager[bool]:
    return locks.held(f"images.{engine.identity}", "Another command is building or using images")
