"""Write a pool's volumes and options to one file, and make a pool of such a file. entrypoint/backup does the work."""

import json
import os
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from condorbox.console import note, step
from condorbox.engine import Engine
from condorbox.images import build, names
from condorbox.pool import caller, helpers, lock, options, saved_options
from condorbox.pool.options import Options
from condorbox.pool.plan import HELPER_LABEL, POOL_LABEL
from condorbox.pool.pool import Pool
from condorbox.pool.rollout import UNFINISHED
from condorbox.rules import backups
from condorbox.rules.layout import NODE, RUNTIME
from condorbox.rules.messages import PREFIX, Problem, Progress, plain

FOLDER = "/volumes"


@dataclass(frozen=True)
class Restored:
    name: str
    options: Options
    made: int
    jobs: list[str]  # sentences about them


def _helper(engine: Engine, runtime: str | None, debian_from: str) -> str:
    """An image that needs no base, so that neither command depends on the pool's."""
    image = build.runtime_alone(engine, runtime, debian_from)
    if runtime and not engine.read_paths(image, [f"{RUNTIME}/libexec/tar"], engine.platform):
        raise Problem(f"--runtime {runtime} is from an older condorbox. Name an init image that this one built")
    return image


def _run(
    pool: Pool,
    image: str,
    command: str,
    volumes: Iterable[str],
    stdin: bytes | Iterator[bytes],
    take: Callable[[Iterator[bytes]], object],
) -> None:
    mounts = [f"{pool.name}-{each}:{FOLDER}/{each}:{'ro' if command == 'backup' else 'rw'}" for each in volumes]
    result = pool.engine.stream(image, [NODE, command, FOLDER], mounts, {HELPER_LABEL: pool.name}, stdin, take)
    lines = result.output.replace(f"{FOLDER[1:]}/", "").splitlines()
    if result.status:
        cause = lines[-1].removeprefix(PREFIX) if lines else "its container was stopped. Try again"
        raise Problem(f"the {command} failed: {cause}")
    for line in lines:
        note(plain(line))


def _counted(data: Iterable[bytes], progress: Progress) -> Iterator[bytes]:
    total = 0
    for chunk in data:
        if (total + len(chunk)) // 10**8 > total // 10**8:
            progress(f"{(total + len(chunk)) / 10**9:.1f} GB")
        total += len(chunk)
        yield chunk


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """It gets its name only once it is whole, and only if that name is still free."""
    taken = Problem(f"{path} exists, and a backup overwrites nothing. Name another file, or remove that one")
    if os.path.lexists(path):
        raise taken
    draft = None
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name[:50]}.", suffix=".partial")
        with open(descriptor, "wb") as file:
            if os.name == "posix" and os.fstat(descriptor).st_mode & 0o077:
                raise Problem(f"the disk of {path.parent} lets others read every file. Name a file on another")
            yield file
            file.flush()
            os.fsync(descriptor)
        caller.give(Path(draft))
        try:
            os.link(draft, path)
        except OSError:  # also where the disk has no hard links
            if os.path.lexists(path):
                raise taken from None
            os.rename(draft, path)
    except OSError as error:
        if not error.strerror:
            raise  # it is the engine's
        raise Problem(f"cannot write {path}: {error.strerror}. Name a file elsewhere") from None
    finally:
        if draft:
            Path(draft).unlink(missing_ok=True)


def write(pool: Pool, path: Path, runtime: str | None, debian_from: str) -> None:
    with _new_file(path) as file, lock.held(pool.name):
        if not (chosen := saved_options.load_whole(pool.engine, pool.name)):
            raise Problem(f"there is no pool named {pool.name}. See which there are with: condorbox list")
        if chosen.joined:
            raise Problem(f"{pool.name} has only workers, for the pool at {chosen.joined.address}. Run this there")
        found = [name.removeprefix(f"{pool.name}-") for name in pool.engine.volumes(pool.label)]
        volumes = [name for name in found if backups.VOLUME.fullmatch(name)]
        if UNFINISHED in found:
            volumes = [name for name in volumes if not name.endswith("-credentials")]
        if "submit" not in volumes:
            raise Problem(f"pool {pool.name} has never started, so it has nothing to back up. Run: condorbox up")
        helpers.clear(pool.engine, pool.name)
        image = _helper(pool.engine, runtime or chosen.runtime, debian_from)
        about = json.dumps({"pool": pool.name, "options": chosen.dump(whole=True)}) + "\n"
        faults: list[Problem] = []

        def take(data: Iterator[bytes]) -> None:
            try:
                file.writelines(_counted(backups.checked(data, "what the engine sent"), progress))
            except Problem as fault:  # if the command failed, its own words say more
                faults.append(fault)

        with step(f"Backing up pool {pool.name}") as progress:
            _run(pool, image, "backup", volumes, about.encode(), take)
        if faults:
            raise Problem("the backup failed: the engine lost part of it on the way. Try again")


def _options(manifest: backups.Manifest, path: str) -> Options:
    if not manifest.options:
        raise Problem(f"{path} is the backup of one node, not of a pool of `up`. Restore it with condorbox-node")
    try:
        chosen = options.load(manifest.options)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise Problem(f"{path} has options that condorbox did not write. Use another backup") from None
    for flag, image in (("--base", chosen.base), ("--runtime", chosen.runtime)):
        if image:
            names.image(flag, image)
    return chosen


def _require_a_free_name(pool: Pool, volumes: Iterable[str]) -> None:
    engine = pool.engine
    saved_options.discard_half_restored(engine, pool.name)
    if engine.volumes(pool.label) or engine.containers(pool.label):
        raise Problem(f"there is a pool named {pool.name}, and a restore overwrites none. Choose another with --name")
    if taken := engine.every_volume().intersection(f"{pool.name}-{each}" for each in volumes):
        raise Problem(f"there is a volume named {min(taken)}, which is not this pool's. Choose another --name")


def restore(engine: Engine, file: IO[bytes], name: str | None, runtime: str | None, debian_from: str) -> Restored:
    """It reads the file twice: to check it before anything changes, and to unpack it."""
    if not file.seekable():
        raise Problem(f"{file.name} is a pipe, which cannot be checked first. Save the backup as a file")
    try:
        manifest, data = backups.read(file, path := file.name)
        with step(f"Checking {path}") as progress:
            deque(_counted(data, progress), maxlen=0)
    except OSError as error:
        raise Problem(f"cannot read {file.name}: {error.strerror}. Use another copy") from None
    chosen, pool = _options(manifest, path), Pool(engine, name or names.pool(manifest.pool))
    chosen = replace(chosen, runtime=runtime or chosen.runtime)
    with lock.held(pool.name):
        _require_a_free_name(pool, manifest.volumes)
        image, said = _helper(engine, chosen.runtime, debian_from), bytearray()
        engine.create_volume(mark := f"{pool.name}-{saved_options.HALF_RESTORED}", {POOL_LABEL: pool.name})
        try:
            for each in manifest.volumes:
                engine.create_volume(f"{pool.name}-{each}", {POOL_LABEL: pool.name})
            with step(f"Restoring pool {pool.name}") as progress:
                file.seek(0)
                stdin = _counted(backups.chunks(file), progress)
                _run(pool, image, "restore", manifest.volumes, stdin, lambda out: said.extend(b"".join(out)))
            saved_options.save(engine, pool.name, chosen)
            engine.remove_volume(mark)
        finally:
            saved_options.discard_half_restored(engine, pool.name)
    return Restored(pool.name, chosen, manifest.made, said.decode(errors="replace").splitlines()[:-1])
