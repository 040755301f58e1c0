"""Back up and restore volumes, and get a restored or damaged queue going again."""

import json
import signal
import sys
from collections import deque
from pathlib import Path

from condorbox.rules import backups
from condorbox.rules.messages import Problem, say
from entrypoint.backup import holds, packing, unpacking
from entrypoint.backup import repair as repairing
from entrypoint.condor import queue_log
from entrypoint.settings import node
from entrypoint.system import files, paths, processes


def _own_volumes() -> dict[str, Path]:
    if (this := node.load()).serves("submit"):
        return {"submit": paths.STATE} | ({"homes": paths.HOMES} if paths.HOMES in files.mounts() else {})
    if this.serves("head"):
        return {"head": paths.STATE}
    raise Problem("a worker keeps nothing that needs a backup. Run this on the submit node, and on the head")


def backup(folder: str | None = None) -> None:
    """With a folder, it holds the volumes of a pool of `up`, and stdin has that pool's name and options."""
    if sys.stdout.isatty():
        raise Problem("a backup goes to stdout, which is a terminal. Send it to a file, and leave out exec's -t")
    volumes = {path.name: path for path in Path(folder).iterdir()} if folder else _own_volumes()
    about = json.loads(sys.stdin.readline()) if folder else {}
    sys.stdout.buffer.writelines(backups.sealed(packing.pack(volumes, **about)))
    sys.stdout.buffer.flush()


def restore(folder: str) -> int:
    if sys.stdin.isatty():
        raise Problem("a backup comes from stdin, which is a terminal. Give it the file, and leave out exec's -t")
    try:
        print(*unpacking.unpack(sys.stdin.buffer, Path(folder)), "The volumes are restored.", sep="\n")
    except Problem as problem:
        say(str(problem))
        return 1
    finally:
        deque(backups.chunks(sys.stdin.buffer), maxlen=0)  # kubectl exec hangs if we leave any unread
    return 0


def _require_a_queue() -> None:
    if not node.load().serves("submit"):
        raise Problem("this node has no queue. Run this on the submit node")


def release() -> None:
    _require_a_queue()
    count = holds.release()
    print(f"Released {count} {'job' if count == 1 else 'jobs'}.")


def repair() -> None:
    _require_a_queue()
    if not queue_log.damage(paths.QUEUE_LOG):
        print("The queue's file is not damaged. Nothing was changed.")
    elif repairing.from_memory():
        print("HTCondor still had the whole queue in memory, and has written its file again. Nothing is lost.")
    else:
        processes.send(signal.SIGKILL, "condor_schedd")  # the next one starts once the file is sound
        print(*repairing.from_the_file(paths.QUEUE_LOG, spares_running_jobs=True), sep="\n")
