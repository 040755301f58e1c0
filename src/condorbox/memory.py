"""Where a pool's options are kept: in the engine, like the rest of it, so that every caller sees the same.

They are a label of a volume, which outlives `down`. Labels cannot be changed, so each save makes a new one.
Monitors collect labels, so the values of --env and the text of --config are only in a file on that volume.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from condorbox import options, plan
from condorbox.console import Error, note
from condorbox.engine import Container, Engine
from condorbox.names import CACHE
from condorbox.options import Options

POOL_LABEL, ROLE_LABEL = "org.condorbox.pool", "org.condorbox.role"
GPUS_LABEL, OPTIONS_LABEL = "org.condorbox.gpus", "org.condorbox.options"
HELPER_LABEL = "org.condorbox.helper"  # of a container that a command removes again, unless it is killed
FILE = "options.json"


def _records(engine: Engine, pool: str) -> dict[str, str]:
    """Oldest first."""
    labels = engine.volume_labels(f"{POOL_LABEL}={pool}")
    return {name: labels[name][OPTIONS_LABEL] for name in sorted(labels) if OPTIONS_LABEL in labels[name]}


def base_of(engine: Engine, image: str) -> str | None:
    found = engine.image(image)
    base = found.labels.get("org.opencontainers.image.base.name") if found else None
    return base if base and not base.startswith(CACHE) else None


def recall(engine: Engine, pool: str) -> Options | None:
    """None if there is no such pool. Variables' values and config's text may be blank: see `recall_whole`."""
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


def _whole_record(engine: Engine, pool: str, volume: str, label: str) -> str | None:
    """None if the command that saved it was killed half-way."""
    return label if options.is_whole(label) else engine.read_from_volume(volume, FILE, {HELPER_LABEL: pool})


def recall_whole(engine: Engine, pool: str) -> Options | None:
    """For a command that holds the lock, since it may take a container."""
    for volume, label in reversed(_records(engine, pool).items()):
        if text := _whole_record(engine, pool, volume, label):
            return options.load(text)
    outline = recall(engine, pool)
    nodes = [node for node in engine.containers(f"{POOL_LABEL}={pool}") if node.labels[ROLE_LABEL] != plan.RELAY]
    if not outline or not nodes:
        return outline and replace(outline, env=(), config=())
    return _filled_from(engine, max(nodes, key=lambda node: node.created), outline)


def _filled_from(engine: Engine, node: Container, outline: Options) -> Options:
    """The record was lost to `docker volume prune`, but each node has what it was given."""
    values, files = engine.variables(node.name), zip(outline.config, plan.config_paths(outline), strict=True)
    return replace(
        outline,
        env=tuple(replace(each, value=values.get(each.name, "")) for each in outline.env),
        config=tuple(replace(each, text=(engine.read(node.name, f"/{path}") or "")[:-1]) for each, path in files),
    )


def keep(engine: Engine, pool: str, chosen: Options) -> None:
    """`chosen` is whole."""
    earlier, label, whole = _records(engine, pool), chosen.dump(), chosen.dump(whole=True)
    if list(earlier.values()) == [label] and _whole_record(engine, pool, next(iter(earlier)), label) == whole:
        return
    engine.create_volume(volume := f"{pool}-options-{time.time_ns()}", {POOL_LABEL: pool, OPTIONS_LABEL: label})
    if not options.is_whole(label):
        engine.write_to_volume(volume, FILE, whole, {HELPER_LABEL: pool})
    for name in earlier:
        engine.remove_volume(name)


def clear_helpers(engine: Engine, pool: str) -> None:
    """Those that a killed command left. One may hold the password, and each keeps its volumes from being removed."""
    # One that the last release left has no label, and is known by its volume and its command.
    using = (engine.using(f"{pool}-{role}-credentials") for role in plan.IMAGE_OF)
    unlabelled = [each for found in using for each in found if "condorbox-node credentials " in each.command]
    for name in {each.name for each in (*engine.containers(f"{HELPER_LABEL}={pool}"), *unlabelled)}:
        engine.remove_container(name, patience=0)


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
