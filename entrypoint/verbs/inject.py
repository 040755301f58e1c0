"""Copy the runtime into a volume, for a container of another image to run."""

import os
import shutil
from pathlib import Path

from entrypoint.settings import loading
from entrypoint.system import paths
from entrypoint.system.messages import Problem, say

DIGEST = "share/digest"


def _copy(source: Path, target: Path, ids: tuple[int, int] | None) -> None:
    if source.is_dir() and not source.is_symlink():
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
    # The digest is written last, so it is there only when the copy is whole.
    if not (target / DIGEST).exists() or (target / DIGEST).read_text() != (paths.RUNTIME / DIGEST).read_text():
        (target / DIGEST).unlink(missing_ok=True)
        _copy(paths.RUNTIME, target, ids)
        _copy(paths.RUNTIME / DIGEST, target / DIGEST, ids)
    say(f"the runtime is in {target}")
