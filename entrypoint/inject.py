"""Copy the runtime into a volume, for a container of another image to run."""

import os
import re
import shutil
from pathlib import Path

from entrypoint import paths
from entrypoint.messages import Problem, say

DIGEST = "share/digest"


def owner(text: str) -> tuple[int, int]:
    if not (ids := re.fullmatch(r"([0-9]{1,9})(?:[:.]([0-9]{1,9}))?", text)):
        raise Problem(f"INIT_USER={text!r} is not a uid. Write it like 1000 or 1000:100")
    return int(ids[1]), int(ids[2] or -1)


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


def inject(folder: Path, init_user: str | None) -> None:
    ids, target = owner(init_user) if init_user else None, folder / "htcondor"
    if target.resolve().is_relative_to(paths.RUNTIME.resolve()):
        raise Problem(f"{target} is inside the runtime itself. Name a volume, such as {paths.INJECTED}")
    if not os.access(folder, os.W_OK):
        raise Problem(f"uid {os.geteuid()} cannot write to {folder}. Mount a volume there, such as an emptyDir")
    os.umask(0o022)
    # The digest is written last, so it is there only when the copy is whole.
    if not (target / DIGEST).exists() or (target / DIGEST).read_text() != (paths.RUNTIME / DIGEST).read_text():
        (target / DIGEST).unlink(missing_ok=True)
        _copy(paths.RUNTIME, target, ids)
        _copy(paths.RUNTIME / DIGEST, target / DIGEST, ids)
    say(f"the runtime is in {target}")
