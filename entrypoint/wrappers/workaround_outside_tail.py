"""A starter gives condor_tail no file outside the sandbox.

A job in a shared folder writes there, as does a local one. The submit node has the same files, so we read them.

Fault of: HTCondor 25.14.1
Shown by: tests/wrappers/test_shell.py::test_a_job_in_a_shared_folder_is_entered_and_followed_there
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from condorbox.rules.messages import Problem
from entrypoint.condor import tools

PERIOD = 1
IDLE, RUNNING = 1, 2
ON_THE_SUBMIT_NODE = (7, 12)  # the scheduler and local universes


@dataclass(frozen=True)
class JobFiles:
    id: str
    status: int
    worker: str
    is_in_place: bool
    folder: Path
    out: str
    err: str

    @classmethod
    def find(cls, number: str) -> "JobFiles | None":
        cluster, process, node, *_ = *number.split("."), "0", "0"
        listed = tools.run("condor_q", f"{cluster}.{process}", "-json").output
        if not listed.startswith("["):
            return None
        ad = json.loads(listed)[0]
        shares_all = ad.get("ShouldTransferFiles") == "IF_NEEDED" and _is_one_machine()
        in_place = ad.get("ShouldTransferFiles") == "NO" or shares_all or ad["JobUniverse"] in ON_THE_SUBMIT_NODE
        out, err = (ad.get(name, os.devnull).replace("#pArAlLeLnOdE#", str(int(node))) for name in ("Out", "Err"))
        worker = ad.get("RemoteHost", "its worker")
        return cls(f"{cluster}.{process}", ad["JobStatus"], worker, in_place, Path(ad["Iwd"]), out, err)


def _is_one_machine() -> bool:
    return tools.run("condor_config_val", "CONDORBOX_IS_MINICONDOR").output == "True"


def show(job: JobFiles, words: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("condor_tail")
    parser.add_argument("file", nargs="*")
    parser.add_argument("-maxbytes", type=int, default=1024)
    for names in (["-f", "-follow"], ["-stderr"], ["-no-stdout"], ["-auto-retry"], ["-debug"]):
        parser.add_argument(*names, action="store_true")
    asked = parser.parse_intermixed_args(words)
    wanted = [job.out] * (not asked.no_stdout) + [job.err] * asked.stderr + asked.file
    try:
        with ExitStack() as stack:
            files = [stack.enter_context((job.folder / name).open("rb")) for name in wanted]
            for file in files:
                file.seek(max(0, os.fstat(file.fileno()).st_size - asked.maxbytes))
            while True:
                goes_on = asked.f and (now := JobFiles.find(job.id)) and now.status == RUNNING
                sys.stdout.buffer.writelines(file.read() for file in files)
                sys.stdout.buffer.flush()
                if not goes_on:
                    return
                time.sleep(PERIOD)
    except OSError as error:
        raise Problem(f"cannot show {error.filename or 'more'}: {error.strerror}") from None
