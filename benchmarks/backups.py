"""How a backup and a restore grow with the homes: in time, and in memory on the host and in the helper container."""

import os
import re
import secrets
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from tests.support.images import image
from tests.support.local import PROGRAM, Local

GIGABYTES = (1, 10)
# Each GB is 10,000 files of 10 kB and nine of 100 MB.
FILL = """mkdir {0}; cd {0}; /opt/htcondor/libexec/python3 -I -c 'import os; data = os.urandom(10**8)
for n, size in enumerate([10**8] * 9 + [10**4] * 10**4): open(str(n), "wb").write(data[:size])'"""


def peaks(command: str) -> dict[str, float]:
    """The most memory that each process of a helper container has had so far, in MB."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, TypeError):
            words = (process / "cmdline").read_bytes()
            if words.startswith(b"/opt/htcondor/libexec/tar\0") or words.endswith(f"{command}\0/volumes\0".encode()):
                found[process.name] = int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text())[1]) / 1000
    return found


def sample(pool: Local, command: str, file: Path) -> list[str]:
    os.sync()
    began, helper = time.monotonic(), {}
    with subprocess.Popen([PROGRAM, command, file, "--name", pool.name], stdout=subprocess.DEVNULL) as process:
        own = 0.0
        while process.poll() is None:
            helper |= peaks(command)
            with suppress(OSError, TypeError):
                own = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1000
            time.sleep(0.1)
    assert process.returncode == 0
    return [f"{time.monotonic() - began:.1f}", f"{own:.0f}", f"{sum(helper.values()):.0f}"]


def copy_seconds(file: Path) -> str:
    """What the disk alone takes."""
    began = time.monotonic()
    subprocess.run(["dd", f"if={file}", f"of={file}.copy", "bs=1M", "conv=fsync", "status=none"], check=True)
    seconds = time.monotonic() - began
    os.unlink(f"{file}.copy")
    return f"{seconds:.1f}"


def measure(_rounds: int) -> list[list[str]]:
    """Once, since it needs 35 GB of disk and takes minutes."""
    image("head", "musl")
    pool, copy = (Local(f"cbtest-{secrets.token_hex(4)}") for _ in range(2))
    rows = [
        [
            "Homes",
            "Command",
            "Seconds",
            "The command's memory, MB",
            "Its container's, MB",
            "A plain copy of the file, s",
        ]
    ]
    with tempfile.TemporaryDirectory() as folder:
        try:
            pool.first_up()
            for filled, size in zip((0, *GIGABYTES), GIGABYTES, strict=False):
                for number in range(filled, size):
                    pool.submit.as_user(FILL.format(number))
                backup = sample(pool, "backup", file := Path(folder, "backup"))
                plain = copy_seconds(file)
                rows += [[f"{size} GB", "backup", *backup, plain]]
                rows += [[f"{size} GB", "restore", *sample(copy, "restore", file), plain]]
                copy("down", "--delete")
                file.unlink()
        finally:
            for each in (pool, copy):
                each("down", "--delete")
    return rows
