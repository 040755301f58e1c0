"""What /proc says of a process. Any may end while we look."""

import ctypes
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from entrypoint.system import processes

LIBC = ctypes.CDLL(None)
_ENTRY = re.compile(rb"^(Name|State|PPid|NSpgid|Uid|Gid|Threads|Vm(?:Size|HWM|Swap)|Rss\w+):\s+(\S+)", re.MULTILINE)
Times = tuple[int, int]  # of the CPU, in user and in system mode, in clock ticks


@dataclass(frozen=True)
class Process:
    pid: int
    name: str
    parent: int
    group: int
    uid: int
    gid: int
    threads: int  # 0 once it has ended
    size: int  # of its address space. This and the rest are in bytes
    private: int  # in memory or swap, with all that it shares with its forks
    shared: int
    mapped: int  # from files
    peak: int  # of all that it has had in memory at once
    is_stopped: bool = False


def read(pid: int, entry: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{entry}", "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def name(pid: int) -> str:
    return os.fsdecode(read(pid, "comm")).strip()


def one(pid: int) -> Process | None:
    if not (status := dict(_ENTRY.findall(read(pid, "status")))):
        return None

    def value(key: bytes) -> int:
        return int(status.get(key, 0))

    ended = status[b"State"] == b"Z" and value(b"Threads") <= 1
    return Process(
        *(pid, os.fsdecode(status.get(b"Name", b"")), value(b"PPid"), value(b"NSpgid"), value(b"Uid"), value(b"Gid")),
        threads=0 if ended else value(b"Threads"),
        size=1024 * value(b"VmSize"),
        private=1024 * (value(b"RssAnon") + value(b"VmSwap")),
        shared=1024 * value(b"RssShmem"),
        mapped=1024 * value(b"RssFile"),
        peak=1024 * value(b"VmHWM"),
        is_stopped=status[b"State"] == b"T",
    )


def reaped_faults(pid: int) -> int:
    """The page faults of the children that it has waited for. Any child that ends adds some."""
    fields = read(pid, "stat").rpartition(b")")[2].split()
    return int(fields[8]) if fields else 0


def times(pid: int) -> tuple[Times, Times]:
    """Its own, and those of the children that it has waited for."""
    user, system, *children = map(int, read(pid, "stat").rpartition(b")")[2].split()[11:15] or [b"0"] * 4)
    return (user, system), (children[0], children[1])


def everyone() -> Iterator[Process]:
    return filter(None, (one(int(entry)) for entry in os.listdir("/proc") if entry.isdigit()))


@contextmanager
def as_owner(process: Process) -> Iterator[None]:
    """Without SYS_PTRACE, which containers lack, only its owner may look into a process. This binds one thread."""
    LIBC.setfsgid(process.gid)
    LIBC.setfsuid(process.uid)
    try:
        yield
    finally:
        LIBC.setfsuid(os.geteuid())
        LIBC.setfsgid(os.getegid())


def variable(process: Process, key: str) -> str:
    with as_owner(process):
        return processes.parse_environment(read(process.pid, "environ")).get(key, "")


def nameless_files(process: Process) -> list[os.stat_result]:
    """Those that it has deleted and keeps open."""
    found = []
    with as_owner(process), suppress(OSError):
        for entry in os.scandir(f"/proc/{process.pid}/fd"):
            with suppress(OSError):
                if os.readlink(entry).endswith(" (deleted)"):
                    found.append(entry.stat())
    return found
