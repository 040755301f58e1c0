"""Homes on a volume of their own, which workers mount too. config.d/44-homes.conf has their policy.

A submit node moves there the homes that it had in its state folder. It may be killed at any moment:

1. It copies them to a hidden folder of the new volume. Until step 2, the next start begins again.
2. It raises the state folder's format, so that no node starts on the old homes any more.
3. It gives the copies their names, removes the old homes, and last the hidden folder. The next start can finish that.
"""

import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from condorbox.rules.messages import Problem, say
from entrypoint.settings.declarations import Settings
from entrypoint.startup import folders
from entrypoint.system import files, passwd, paths, squash

ID = paths.HOMES / ".id"


def check(settings: Settings) -> None:
    if not settings.shared_homes or (paths.HOMES in files.mounts() and os.access(paths.HOMES, os.W_OK)):
        return
    if os.geteuid() or not files.is_on_nfs(paths.HOMES) or os.statvfs(paths.HOMES).f_flag & os.ST_RDONLY:
        raise Problem(f"SHARED_HOMES needs a volume at {paths.HOMES} that uid {os.geteuid()} can write. Mount one")
    if not os.access(ID, os.R_OK):
        raise Problem(
            f"SHARED_HOMES is set, but {squash.SQUASHED}, who may not write there. On the server, chmod 1777 its "
            "folder. Or make each home there yourself, and a file .id that all can read, with any word in it"
        )


def open_them(settings: Settings, found_format: str | None) -> str | None:
    """Return the homes' id, if they are shared. `found_format` is None for a new state folder."""
    if not settings.shared_homes:
        if settings.role == "submit" and found_format == folders.HOMES_APART:
            raise Problem(
                f"the homes have moved to a volume of their own. Mount it at {paths.HOMES} and set SHARED_HOMES=yes, "
                "or set the chart's homes.claim again"
            )
        return None
    if os.geteuid() == 0:
        _close(is_submit=settings.role == "submit")
    if settings.role == "submit":
        _move(paths.HOMES / f".moving-{settings.submit_name}", found_format)
    return _id()


def _close(*, is_submit: bool) -> None:
    """Kubernetes makes volumes in which one user could rename another's home. A sticky bit prevents that too."""
    mode = stat.S_IMODE(paths.HOMES.stat().st_mode)
    try:
        # A worker that finds the sticky bit leaves the rest to the submit node, which may be making a home.
        if mode & 0o022 and (is_submit or not mode & stat.S_ISVTX):
            paths.HOMES.chmod(mode & ~0o1022)
    except PermissionError:
        if not mode & stat.S_ISVTX:
            raise Problem(
                f"any user could replace another's home, and {squash.SQUASHED}. {squash.ON_THE_SERVER} chmod +t ."
            ) from None


def _id() -> str:
    """The first node to start chooses the id."""
    if not ID.exists():
        with tempfile.NamedTemporaryFile("w", dir=paths.HOMES, prefix=".id-") as draft, suppress(FileExistsError):
            print(os.urandom(8).hex(), file=draft, flush=True)
            os.fsync(draft.fileno())
            os.fchmod(draft.fileno(), 0o644)
            os.link(draft.name, ID)
    return "".join(filter(str.isalnum, ID.read_text()))


def _move(copies: Path, found_format: str | None) -> None:
    old = paths.STATE_VOLUME / paths.HOMES.name
    if found_format == folders.HOMES_INSIDE:
        if not (old.exists() and (paths.STATE_VOLUME / folders.MARKER.name).samefile(folders.MARKER)):
            raise Problem(
                f"the mount on {paths.HOMES} hides the homes that this node had. So that it can move them, mount its "
                f"state volume at {paths.STATE_VOLUME} too"
            )
        _copy(old, copies)
    folders.set_format(folders.HOMES_APART)
    if copies.exists():
        for home in copies.iterdir():
            with squash.adding_as(squash.owner_of(home)) if squash.applies() else nullcontext():
                _give_its_name(home)
        os.sync()
        for home in old.glob("*"):
            _remove(home)
        copies.rmdir()
        say("the homes have been moved")


def _copy(old: Path, copies: Path) -> None:
    _discard(copies)
    # An empty folder may be only the place where a home is mounted.
    if homes := [home for home in old.iterdir() if not home.is_dir() or any(home.iterdir())]:
        say(f"moving the homes to the volume that workers share: {', '.join(home.name for home in homes)}")
        if cause := _copy_into(copies, homes):
            _discard(copies)
            fix = "Check the new volume's space and mode"
            raise Problem(f"cannot move the homes, so they stay where they were: {cause}. {fix}")
        os.sync()


def _copy_into(copies: Path, homes: Sequence[Path]) -> str | None:
    """Return why that failed, if it did."""
    try:
        copies.mkdir(mode=0o700)
    except PermissionError as error:
        return error.strerror
    if squash.applies():
        copies.chmod(0o1777)
    for home in homes:
        who = squash.as_the_owner(home) if squash.applies() else {}
        done = subprocess.run([paths.LIBEXEC / "busybox", "cp", "-a", home, copies], capture_output=True, **who)
        if done.returncode:
            return os.fsdecode(done.stderr).partition("\n")[0] or f"cp failed at {home}"
    return None


def _discard(copies: Path) -> None:
    for copy in copies.glob("*") if copies.exists() and squash.applies() else ():
        with passwd.acting_as(squash.owner_of(copy)):
            _remove(copy)
    _remove(copies)


def _give_its_name(copy: Path) -> None:
    """A home that the new volume has already is not replaced."""
    target = paths.HOMES / copy.name
    while os.path.lexists(target) and not (target.is_dir() and not any(target.iterdir())):
        target = target / "earlier-home" if target.is_dir() else target.with_name(f"{target.name}.earlier")
    copy.rename(target)
    if target != paths.HOMES / copy.name:
        say(f"{paths.HOMES / copy.name} was there already, so the earlier one is {target}")


def _remove(path: Path) -> None:
    """What a node that is not root cannot remove only takes up space."""
    shutil.rmtree(path, ignore_errors=True) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
