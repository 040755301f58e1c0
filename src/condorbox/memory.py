"""Where a pool's options are kept: in the engine, like the rest of it, so that every caller sees the same.

They are a label of an empty volume, which outlives `down`. Labels cannot be changed, so each save makes a new one.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from condorbox import options
from condorbox.console import Error, note
from condorbox.engine import Engine
from condorbox.names import CACHE
from condorbox.options import Options

POOL_LABEL, ROLE_LABEL = "org.condorbox.pool", "org.condorbox.role"
GPUS_LABEL, OPTIONS_LABEL = "org.condorbox.gpus", "org.condorbox.options"


def _records(engine: Engine, pool: str) -> dict[str, str]:
    """Oldest first."""
    labels = engine.volume_labels(f"{POOL_LABEL}={pool}")
    return {name: labels[name][OPTIONS_LABEL] for name in sorted(labels) if OPTIONS_LABEL in labels[name]}


def base_of(engine: Engine, image: str) -> str | None:
    found = engine.image(image)
    base = found.labels.get("org.opencontainers.image.base.name") if found else None
    return base if base and not base.startswith(CACHE) else None


def recall(engine: Engine, pool: str) -> Options | None:
    """None if there is no such pool."""
    if records := _records(engine, pool):
        return options.load(list(records.values())[-1])
    label = f"{POOL_LABEL}={pool}"
    if not (nodes := sorted(engine.containers(label), key=lambda node: node.created)):
        return Options() if engine.volumes(label) else None
    workers = [node for node in nodes if node.labels[ROLE_LABEL] == "worker"]
    size = len(workers) or Options.workers
    if OPTIONS_LABEL in nodes[-1].labels:  # the record was lost to `docker volume prune`
        return replace(options.load(nodes[-1].labels[OPTIONS_LABEL]), workers=size)
    # A release that kept no record made this pool.
    return Options(
        base=base_of(engine, nodes[-1].image),
        workers=size,
        gpus=any(node.labels.get(GPUS_LABEL) == "True" for node in workers),
        internal=engine.is_internal(label) or False,
    )


def keep(engine: Engine, pool: str, chosen: Options) -> None:
    earlier = _records(engine, pool)
    if list(earlier.values()) != [chosen.dump()]:
        engine.create_volume(f"{pool}-options-{time.time_ns()}", {POOL_LABEL: pool, OPTIONS_LABEL: chosen.dump()})
        for name in earlier:
            engine.remove_volume(name)


@contextmanager
def alone(pool: str) -> Iterator[None]:
    """Let one command at a time on this machine change a pool.

    The lock is on an empty folder, since any user can open that, and a lock file would be the first caller's.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl

    path = f"/tmp/condorbox-{pool}.lock"
    try:
        with suppress(FileExistsError):
            os.mkdir(path)
            os.chmod(path, 0o555)
        folder = os.open(path, os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError as error:
        raise Error(f"cannot lock {path}: {error.strerror}. Remove it") from None
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            note(f"Another command is changing pool {pool}. Waiting for it ...")
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
