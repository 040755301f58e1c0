"""Make this node see what a worker has just written to NFS.

For up to a minute, an NFS client believes what it last heard of a file: its size, or that it does not exist. Once it
has heard that a folder has changed, it asks again for each name in it.
"""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from entrypoint.system import files

MOST_FOLDERS, MOST_FILES = 500, 1000  # each is a call to the server
MOST_NAMES = 5000  # of one folder
HERE, ASK_THE_SERVER, NO_LINK, ALL_FACTS = -100, 0x2000, 0x100, 0x7FF  # statx's


@cache
def _statx() -> Callable[[bytes], object]:
    import ctypes  # here, since few pools need it

    statx, answer = ctypes.CDLL(None).statx, ctypes.create_string_buffer(256)
    return lambda path: statx(HERE, path, ASK_THE_SERVER | NO_LINK, ALL_FACTS, answer)


def refresh_file(path: str) -> None:
    """Python's stat has no way to ask the server."""
    _statx()(os.fsencode(path))


def _ask_the_way(path: str) -> None:
    for folder in reversed(Path(path).parents):
        with suppress(OSError):
            os.close(os.open(folder, os.O_DIRECTORY))


def open_output(path: str) -> int:
    """To open a file or a folder asks the server about it."""
    try:
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError:
        _ask_the_way(path)
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)


def refresh(top: str) -> None:
    """The folders and files that are nearest to the top. Hidden folders, such as .git, would use up their number."""
    if not files.is_on_nfs(Path(top)):
        return
    folders, found = deque([top]), list[str]()
    for _ in range(MOST_FOLDERS):
        if not folders:
            break
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in islice(entries, MOST_NAMES):
                if not entry.is_dir(follow_symlinks=False):
                    found.append(entry.path)
                elif not entry.name.startswith("."):
                    folders.append(entry.path)
    for path in found[:MOST_FILES]:
        refresh_file(path)
