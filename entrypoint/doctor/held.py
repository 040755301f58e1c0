"""Why a job is held, and how to get it going."""

import errno
import re
from collections.abc import Mapping
from typing import Any

from condorbox.jobs import views

SPOOLING = 16  # a hold that ends by itself
ATTRIBUTES = ("HoldReason", "HoldReasonCode", "HoldReasonSubCode", "TaskCount")
RELEASE = "then condor_release"
# In a reason from guard/verdicts.py: the MiB that the job had, and the MiB that it requested, if it chose any.
MEMORY_FIGURES = re.compile(r"(?:job held|request_memory:) ([0-9]{1,12}) MiB(?:(?: against|, with) ([0-9]{1,12}))?")
# By HoldReasonCode and the error number, or None for any.
FIXES = {
    (1, None): "Let it run with condor_release",
    (15, None): "Let it run with condor_release",
    (6, errno.ENOENT): "The worker lacks that program, or the interpreter that it names. Use a program in its image",
    (6, errno.ENOEXEC): f"Start a script with a #! line, or build the program for the worker's CPU, {RELEASE}",
    (6, errno.EACCES): f"Make it executable with chmod +x, {RELEASE}",
    (7, None): f"Make that file's folder, and let the job's owner write there, {RELEASE}",
    (8, None): f"Put that file there, and let the job's owner read it, {RELEASE}",
    (14, None): f"Make that folder, and let the job's owner enter it, {RELEASE}",
    (22, None): f"Make the log's folder, and let the job's owner write there, {RELEASE}",
    (32, None): f"Raise MaxTransferInputMB with condor_qedit, {RELEASE}",
    (33, None): f"Raise MaxTransferOutputMB with condor_qedit, {RELEASE}",
    (46, None): f"Raise AllowedJobDuration with condor_qedit, {RELEASE}",
    (47, None): f"Raise AllowedExecuteDuration with condor_qedit, {RELEASE}",
}
# What to say instead of HTCondor's account of a transfer, or after its account of a policy.
REWORDINGS = {
    r"(.*No space left on device.*)": rf"\1. Free some space there, {RELEASE}",
    r"Transfer input .*reading from file (.+?): \(errno 2\).*": rf"its input \1 is missing. Put it there, {RELEASE}",
    r"Transfer input .*reading from file (.+?): \(errno 13\).*": (
        rf"its owner may not read its input \1. Change that with chmod, {RELEASE}"
    ),
    r"Transfer output .*reading from file \S*/user/results/: .*": (
        "its results could not be gathered. Its error file says why. Fix that, and submit it again"
    ),
    r"Transfer output .*reading from file (?:\S*?/scratch/)?(.+?): \(errno 2\).*": (
        r"it ended without writing its output \1. See its error file for why, or take that out of "
        r"transfer_output_files, and submit it again"
    ),
    r"Transfer output .*writing to file (.+?): \(errno (?:2|13)\) ([\w ]*\w).*": (
        rf"its output \1 cannot be saved (\2). Make that folder, and let its owner write there, {RELEASE}"
    ),
    r"(The job attribute (\w+) expression .*)": rf"\1. Change \2 with condor_qedit, {RELEASE}",
}


def for_memory(reached: int, requested: int) -> str:
    """In MiB. The job was stopped on its way up, so nobody knows how much it needs."""
    limit = f"with {views.size(requested)} requested" if requested else "when its worker had no more"
    return f"it was stopped at {views.size(reached)} of memory, {limit}, and may need more than that"


def why(job: Mapping[str, Any]) -> str:
    reason = " ".join(str(job.get("HoldReason", "no reason was given")).split()).rstrip(". ")
    if figures := MEMORY_FIGURES.search(reason):
        reason = f"{for_memory(int(figures[1]), int(figures[2] or 0))}. {reason.rpartition('. ')[2]}"
    if reason.endswith("condorbox release"):  # a restore's or a repair's, which is for the admin to end
        return f"is held: {reason}"
    if isinstance(job.get("TaskCount"), int):  # it is from condorbox run or submit
        return f"is held: {reason.partition('. ')[0]}. For the fix, its owner can run: condorbox jobs --failed"
    if reason.endswith(RELEASE):  # our own holds come with their fix
        return f"is held: {reason}"
    for pattern, wording in REWORDINGS.items():
        if found := re.fullmatch(pattern, reason):
            return f"is held: {found.expand(wording)}"
    code, number = job.get("HoldReasonCode", 0), job.get("HoldReasonSubCode")
    return f"is held: {reason}. {FIXES.get((code, number)) or FIXES.get((code, None)) or f'Fix that, {RELEASE}'}"
