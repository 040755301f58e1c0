"""One run of one task, from its ClassAd as text. The queue and the history have the same attributes."""

import os
import re
import signal
import time
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

from condorbox.jobs import views
from condorbox.jobs.model import CANCELLED, FAILED, HELD, RUNNING, SUCCEEDED, WAITING
from entrypoint.doctor import held
from entrypoint.system import paths

PROGRAM = str(paths.LIBEXEC / "task")
MORE_MEMORY = "--memory"
AT_SUBMIT = 15  # a HoldReasonCode
SHELL_LEFT = 255  # the exit code of an interactive job's sshd, once its user has left
ON_THE_SUBMIT_NODE = (7, 12)  # the scheduler and local universes
ATTRIBUTES = (
    *("ClusterId", "ProcId", "Owner", "Cmd", "JobBatchName", "DAGNodeName", "JobUniverse", "MinHosts", "QDate"),
    *("Iwd", "Out", "Err", "ShouldTransferFiles", "JobStatus", "EnteredCurrentStatus", "TerminationPending"),
    *("ExitCode", "ExitSignal", "ExitBySignal", "JobSuccessExitCode", "RemoveReason", "VacateReason", *held.ATTRIBUTES),
    *("NumJobStarts", "JobCurrentStartDate", "NumShadowStarts", "ShadowBday", "InteractiveJob"),
    *("RemoteWallClockTime", "RemoteUserCpu", "RemoteSysCpu"),
    *("PeakMemory", "ResidentSetSize_RAW", "RequestCpus", "RequestMemory", "MemoryProvisioned"),
    *("RequestGPUs", "GPUsAverageUsage", "DeviceGPUsAverageUsage"),
    *("TotalSubmitProcs", "JobMaterializeNextProcId", "JobMaterializePaused"),
    *("JobMaterializePauseReason", "JobMaterializeMaxIdle", "JobMaterializeLimit"),
    *("Task", "TaskItem", "TaskFolder", "TaskSeconds", "TaskHasStdin", "RetryOf"),  # see starting/description.py
)
_LINE = re.compile(rf"\n({'|'.join(ATTRIBUTES)}) = (.*)", re.IGNORECASE)
_SPELLING = {name.lower(): name for name in ATTRIBUTES}
SIGNALS = {number.value: number.name for number in signal.Signals}


class Attempt(NamedTuple):
    """A retry is a new job for HTCondor, and a new attempt at the same task for us. Times are since 1970."""

    cluster: int
    process: int
    queued: int
    began: int  # its latest run
    changed: int
    has_left: bool  # the queue
    user: str
    job: int
    task: int
    count_of: int  # how many tasks this stands for. More than one is the rest of a sweep, which is not queued yet
    name: str
    item: str | None
    state: str
    exit_code: int | None
    signal: str | None
    reason: str | None
    retry: str | None  # as in model.Failure
    starts: int
    seconds: float
    cpu_seconds: float
    gpu_seconds: float
    peak_memory: int | None
    cpus: int  # this and the next two are for each node
    gpus: int
    memory: int
    chose_memory: bool
    nodes: int  # 0 on the submit node
    initial_folder: str
    output: str
    error: str
    is_transferred: bool  # its output comes when it ends
    folder: str | None  # which only our own jobs have: see jobs/folder.py
    total: int  # tasks in our job


class Ad:
    """Its plain values. An expression counts as missing."""

    def __init__(self, text: str) -> None:
        self.values: Mapping[str, str] = {_SPELLING[name.lower()]: value for name, value in _LINE.findall(f"\n{text}")}

    def real(self, name: str, default: float = 0) -> float:
        try:
            return value if abs(value := float(self.values[name])) < 1e12 else default
        except (KeyError, ValueError):
            return default

    def number(self, name: str, default: int = 0) -> int:
        return int(self.real(name, default))

    def text(self, name: str) -> str:
        value = self.values.get(name, "")
        return value[1:-1].replace('\\"', '"') if value.startswith('"') else ""

    def holds(self, name: str) -> bool:
        return self.values.get(name) == "true"


class Outcome(NamedTuple):
    state: str
    exit_code: int | None = None
    signal: str | None = None
    reason: str | None = None
    retry: str = ""


def _exit(ad: Ad, seconds: float) -> Outcome:
    if not ad.holds("ExitBySignal") and "ExitCode" not in ad.values:
        return Outcome(FAILED, reason="HTCondor has no exit code for it")
    if not ad.holds("ExitBySignal"):
        if (code := ad.number("ExitCode")) == ad.number("JobSuccessExitCode"):
            return Outcome(SUCCEEDED, code)
        if code == SHELL_LEFT and ad.holds("InteractiveJob"):
            return Outcome(SUCCEEDED, 0)
        by_a_shell = f", which a shell gives for {SIGNALS[code - 128]}" if code - 128 in SIGNALS else ""
        return Outcome(FAILED, code, reason=f"exit code {code}{by_a_shell}")
    number, limit = ad.number("ExitSignal"), ad.number("TaskSeconds")
    if number == signal.SIGALRM and 0 < limit <= seconds + 1:
        reason = f"stopped at its time limit of {views.duration(limit)}"
        return Outcome(FAILED, reason=reason, retry=f"--time {views.duration(2 * limit)}")
    name = SIGNALS.get(number, f"SIG{number}")
    return Outcome(FAILED, signal=name, reason=f"killed by {name}")


def _hold(ad: Ad, peak: int) -> Outcome:
    code, subcode, reason = ad.number("HoldReasonCode"), ad.number("HoldReasonSubCode"), ad.text("HoldReason")
    if code == held.SPOOLING or (code == AT_SUBMIT and "TaskFolder" in ad.values):  # see starting/kept_slot.py
        return Outcome(WAITING)
    if code == 34 or (code, subcode) == (21, 102):
        asked = ad.number("RequestMemory")
        return Outcome(
            HELD, reason=held.for_memory(peak, asked) if peak else reason, retry=MORE_MEMORY if asked else ""
        )
    if code == 47:
        longer = views.duration(2 * ad.number("RemoteWallClockTime"))
        return Outcome(HELD, reason="stopped at its time limit", retry=f"--time {longer}")
    why = held.why({"HoldReason": reason, "HoldReasonCode": code, "HoldReasonSubCode": subcode})
    return Outcome(HELD, reason=why.removeprefix("is held: ").replace("condor_release", "retry"))


def _outcome(ad: Ad, seconds: float, peak: int) -> Outcome:
    status = ad.number("JobStatus", 1)
    if status == 3:
        by_a_policy = re.match(r"The (job attribute|system macro) (?!OtherJob)", why := ad.text("RemoveReason"))
        return Outcome(FAILED, reason=why) if by_a_policy else Outcome(CANCELLED)
    if status == 5:
        return _hold(ad, peak)
    # A parallel job may be taken for complete, and run again: see config.d/56-workaround-parallel-unfinished.conf.
    if ad.holds("TerminationPending") or (status == 4 and ad.number("JobUniverse") != 11):
        return _exit(ad, seconds)
    return Outcome(WAITING if status == 1 else RUNNING)


def _file(ad: Ad, name: str) -> str:
    return os.path.join(ad.text("Iwd"), ad.text(name).replace("#pArAlLeLnOdE#", "0") or os.devnull)


def _peak(ad: Ad) -> int:
    """As MemoryUsage would have it: see config.d/54-usage.conf."""
    stopped_at = held.MEMORY_FIGURES.search(ad.text("VacateReason") or ad.text("HoldReason"))
    return max(
        ad.number("PeakMemory", -(-ad.number("ResidentSetSize_RAW") // 1024)), int(stopped_at[1] if stopped_at else 0)
    )


def _foreign_name(ad: Ad) -> str:
    program = "interactive shell" if ad.holds("InteractiveJob") else os.path.basename(ad.text("Cmd"))
    return f"{ad.text('JobBatchName')} {ad.text('DAGNodeName')}".strip() or program


def attempt(ad: Ad, *, has_left: bool) -> Attempt:
    cluster, process, now = ad.number("ClusterId"), ad.number("ProcId", -1), int(time.time())
    is_ours, is_running = ad.text("Cmd") == PROGRAM and "TaskFolder" in ad.values, ad.number("JobStatus") in (2, 6, 7)
    began = ad.number("JobCurrentStartDate")
    # The schedd adds a run's time only when its shadow has gone, which can be after the job is complete.
    is_uncounted = is_running or ("ShadowBday" in ad.values and not has_left)
    seconds = ad.real("RemoteWallClockTime") + max(0, now - (began or now)) * is_uncounted
    starts = ad.number("NumJobStarts")
    starts += is_running and starts < ad.number("NumShadowStarts")  # the shadow reports a start up to a minute late
    outcome = _outcome(ad, seconds, peak := _peak(ad))
    if has_left and outcome.state in (WAITING, RUNNING):
        outcome = _exit(ad, seconds)
    can_be_retried = not ad.holds("TaskHasStdin") if is_ours else outcome.state == HELD
    nodes = 0 if ad.number("JobUniverse") in ON_THE_SUBMIT_NODE else max(1, ad.number("MinHosts"))
    return Attempt(
        cluster=cluster,
        process=process,
        queued=ad.number("QDate"),
        began=began,
        changed=now if is_running else ad.number("EnteredCurrentStatus"),
        has_left=has_left,
        user=ad.text("Owner"),
        job=min(cluster, ad.number("RetryOf", cluster)) if is_ours else cluster,
        task=ad.number("Task", process) if is_ours else process,
        count_of=1,
        name=unquote(ad.text("JobBatchName")) if is_ours else _foreign_name(ad),
        item=unquote(ad.text("TaskItem")) if "TaskItem" in ad.values else None,
        state=outcome.state,
        exit_code=outcome.exit_code,
        signal=outcome.signal,
        reason=outcome.reason,
        retry=outcome.retry if can_be_retried else None,
        starts=starts,
        seconds=seconds,
        cpu_seconds=round(ad.real("RemoteUserCpu") + ad.real("RemoteSysCpu"), 2),
        gpu_seconds=ad.real("GPUsAverageUsage", ad.real("DeviceGPUsAverageUsage")) * seconds,
        peak_memory=peak or None,
        cpus=ad.number("RequestCpus", 1),
        gpus=ad.number("RequestGPUs"),
        memory=ad.number("RequestMemory", ad.number("MemoryProvisioned")),
        chose_memory=bool(ad.number("RequestMemory")),
        nodes=nodes,
        initial_folder=ad.text("Iwd"),
        output=_file(ad, "Out"),
        error=_file(ad, "Err"),
        is_transferred=nodes > 0 and ad.text("ShouldTransferFiles") != "NO",
        folder=ad.text("TaskFolder") if is_ours else None,
        total=ad.number("TaskCount") if is_ours else 0,
    )
