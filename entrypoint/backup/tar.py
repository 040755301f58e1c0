"""Run GNU tar, and tell what it may complain of from what it may not."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from condorbox.rules.messages import Problem, warn
from entrypoint.system import paths

# ACLs are kept as the kernel's own attributes, which have numbers in them and no names.
COMMON = ("--numeric-owner", "--xattrs", "--xattrs-include=user.*", "--xattrs-include=system.posix_acl_*")
SUMMARY = "Exiting with failure status due to previous errors"
MOST_WARNINGS = 20


@contextmanager
def running(folder: Path, words: Sequence[str], harmless: str, **pipes: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """A complaint that ends in the pattern `harmless` becomes a warning. Any other is a failure."""
    command = [str(paths.LIBEXEC / "tar"), *COMMON, "--file=-", f"--directory={folder}", *words]
    with open(os.memfd_create("complaints"), "w+", errors="replace") as said:
        with subprocess.Popen(command, env={"LC_ALL": "C.UTF-8"}, stderr=said, **pipes) as tar:
            try:
                yield tar
            except BaseException:
                tar.kill()
                raise
        said.seek(0)
        count = 0
        for line in (line.strip().partition("tar: ")[2] for line in said if SUMMARY not in line):
            if not re.search(f"(?:{harmless})$", line):
                raise Problem(f"tar failed at {line[-300:]}. Check that file, and the volume's space")
            if (count := count + 1) <= MOST_WARNINGS:
                warn(line[-300:])
    if count > MOST_WARNINGS:
        warn(f"{count - MOST_WARNINGS} more files had warnings like these")
    if tar.returncode not in ((0, 1, 2) if count else (0, 1)):  # 1 says that a file changed
        raise Problem(f"tar ended with status {tar.returncode}. Check this container's memory, and try again")
