"""The curl plug-in frees an address list even when the look-up failed, and so aborts on a base with no /etc/services.

Have it call something harmless instead. That leaks one list a file, in a process that soon ends.

Fault of: HTCondor 25.14.1
Shown by: tests/scheduling/test_jobs.py::test_https_input
"""

from pathlib import Path

import elf


def patch(plugin: Path) -> None:
    renames = Path(__file__).with_name("renames")
    renames.write_text("freeaddrinfo getppid\n")
    elf.patch(plugin, "--rename-dynamic-symbols", renames)
