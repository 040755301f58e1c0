"""Copy the runtime into a volume, for a container of another image to run."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from condorbox.rules.messages import Problem, say
from entrypoint.profiles import prp
from entrypoint.settings import loading
from entrypoint.system import files, paths

DIGEST = "share/digest"
# Not ours to remove: prp-htcondor-pool's users put their hook in the copy, and it may be a file system's top.
THEIRS = (prp.HOOK.name, "lost+found")


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _left_over(source: Path, target: Path) -> Iterator[Path]:
    """What an older copy has and the runtime has not, or has as a file for a folder or the reverse."""
    for entry in target.iterdir():
        original = source / entry.name
        if not os.path.lexists(original) or _is_folder(original) != _is_folder(entry):
            yield entry
        elif _is_folder(entry):
            yield from _left_over(original, entry)


def _copy(source: Path, target: Path, ids: tuple[int, int] | None) -> None:
    if _is_folder(source):
        target.mkdir(exist_ok=True)
        for entry in source.iterdir():
            if entry != paths.RUNTIME / DIGEST:
                _copy(entry, target / entry.name, ids)
    else:
        # A new file, since the old one may be running.
        target.unlink(missing_ok=True)
        shutil.copy(source, target, follow_symlinks=False)
    if ids:
        os.chown(target, *ids, follow_symlinks=False)


def run(folder: str | Path = paths.INJECTED) -> None:
    ids, target = loading.for_inject(os.environ).owner, Path(folder, "htcondor")
    if target.resolve().is_relative_to(paths.RUNTIME.resolve()):
        raise Problem(f"{target} is inside the runtime itself. Name a volume, such as {paths.INJECTED}")
    if not os.access(target.parent, os.W_OK):
        raise Problem(f"uid {os.geteuid()} cannot write to {target.parent}. Mount a volume there, such as an emptyDir")
    os.umask(0o022)
    target.mkdir(exist_ok=True)
    kept = {*files.mounts(), *(target.resolve() / name for name in THEIRS)}
    found = _left_over(paths.RUNTIME, target.resolve())
    left_over = [path for path in found if not any(each.is_relative_to(path) for each in kept)]
    # The digest is written last, so it is there only when the copy is whole.
    digest = target / DIGEST
    if left_over or not digest.is_file() or digest.read_text() != (paths.RUNTIME / DIGEST).read_text():
        if digest.is_file():
            digest.unlink()
        for path in left_over:
            shutil.rmtree(path) if _is_folder(path) else path.unlink(missing_ok=True)
        _copy(paths.RUNTIME, target, ids)
        _copy(paths.RUNTIME / DIGEST, digest, ids)
    say(f"the runtime is in {target}")
