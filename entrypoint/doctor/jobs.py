"""What keeps a queue's jobs from running. The schedd groups jobs with the same requirements, so each is judged once."""

import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from entrypoint.condor import groups, pool
from entrypoint.condor.pool import Ad
from entrypoint.doctor import held, idle, turn
from entrypoint.doctor.workers import Worker, to_come

MOST_LINES = 20
RUNNING = 2
FOR_A_WORKER = (pool.VANILLA, 10, pool.PARALLEL, 13)  # with the Java and VM universes
SILENT = (
    "is on worker {0}, which the head no longer hears from. If the worker does not return, the job will in time run "
    "again elsewhere. To have that happen now, run condorbox-node gone {0} on the head, or on Kubernetes delete the "
    "worker's Node. Do so only if the worker's machine is surely dead, or the job would run twice at once"
)


@dataclass(frozen=True)
class Queue:
    schedd: Ad
    workers: Sequence[Worker]
    unreachable: Collection[str]  # addresses
    offers: Sequence[groups.Offer] = ()

    def findings(self) -> Iterator[str]:
        kinds = self._kinds(f"JobStatus == {pool.IDLE}", self._matched_on()) if self.workers or self.offers else []
        kinds += self._kinds(f"JobStatus == {pool.HELD}", held.ATTRIBUTES)
        kinds += self._kinds(f"JobStatus == {RUNNING}", ["RemoteHost"])
        yield from _summary((kind, trouble) for kind in kinds if (trouble := self._trouble(kind)))

    def explain(self, cluster: str, process: str | None) -> Iterator[tuple[str, bool]]:
        """A line for each state that this job, or this cluster's jobs, are in, and whether it is a problem."""
        chosen = {"ClusterId": cluster} | ({"ProcId": process} if process else {})
        constraint = " && ".join(f"{name} == {int(number)}" for name, number in chosen.items())
        kinds = self._kinds(constraint, [*chosen, *self._matched_on(), *held.ATTRIBUTES, "DeferralTime", "RemoteHost"])
        judged = [(kind, self._trouble(kind)) for kind in kinds]
        yield from ((line, True) for line in _summary((kind, trouble) for kind, trouble in judged if trouble))
        yield from ((line, False) for line in _summary((kind, self._state(kind)) for kind, bad in judged if not bad))

    @cached_property
    def _sizes(self) -> set[tuple[int, ...]]:
        return {worker.size for worker in self.workers}

    @cached_property
    def _turns(self) -> turn.Turns:
        return turn.Turns(self.schedd, self.workers)

    @cached_property
    def _listed(self) -> set[str]:
        """With the workers that have been replaced, and only finish their jobs."""
        return {pool.text(slot, "Machine").lower() for slot in pool.slots('SlotType =!= "Dynamic"')}

    @cached_property
    def _head_is_new(self) -> bool:
        return pool.head_has_just_started()

    def _matched_on(self) -> set[str]:
        slots = [*(worker.slot for worker in self.workers), *(offer.slot for offer in self.offers)]
        return {*idle.ATTRIBUTES, *(name for slot in slots for name in pool.asked_of_jobs(slot))}

    def _kinds(self, constraint: str, attributes: Iterable[str]) -> list[Ad]:
        return pool.kinds(self.schedd, constraint, ["JobStatus", "JobUniverse", *attributes])

    def _trouble(self, job: Ad) -> str | None:
        if job["JobStatus"] == pool.HELD:
            return None if job.get("HoldReasonCode") == held.SPOOLING else held.why(job)
        if job["JobStatus"] == RUNNING and job["JobUniverse"] != pool.PARALLEL:  # which has no lease
            host = pool.text(job, "RemoteHost").rpartition("@")[2].lower()
            return SILENT.format(host) if host and host not in self._listed and not self._head_is_new else None
        if job["JobStatus"] != pool.IDLE or job["JobUniverse"] not in FOR_A_WORKER:
            return None
        if over := turn.over_the_cap(job):
            return over
        coming = list(to_come(self.offers, job))
        if not (sizes := self._sizes | {worker.size for worker in coming}):
            return None
        return idle.too_large(job, sizes) or idle.why(job, [*self.workers, *coming], self.unreachable)

    def _state(self, job: Ad) -> str:
        """Of a job that is in no trouble."""
        if job["JobStatus"] == pool.HELD:
            return "waits for its input files, which its submitter is still sending"
        if job["JobStatus"] != pool.IDLE:
            return {RUNNING: "is running", 7: "is suspended, until condor_continue"}.get(job["JobStatus"], "has ended")
        if (wait := pool.number(job, "DeferralTime") - int(time.time())) > 0:
            return f"waits for its deferral_time, which is in {wait} s"
        if job["JobUniverse"] not in FOR_A_WORKER:
            return "waits its turn on the submit node"
        return self._turns.behind(job) if self.workers else "waits for a first worker"


def _summary(judged: Iterable[tuple[Ad, str]]) -> Iterator[str]:
    """A line for each verdict, with its first job and the count. The commonest come first."""
    counts, first = Counter[str](), dict[str, tuple[tuple[int, ...], str]]()
    for kind, verdict in judged:
        # The holds of one cause differ in their slots, amounts and numbered files.
        cause = re.sub(r"\d[\d.]*[MG]?", "", verdict) if verdict.startswith("is held") else verdict
        example = tuple(map(int, kind["JobIds"].split()[0].split("."))), verdict
        counts[cause] += kind["JobCount"]
        first[cause] = min(example, first.get(cause, example))
    causes = sorted(counts, key=lambda cause: (-counts[cause], first[cause]))
    for cause in causes[:MOST_LINES]:
        (cluster, process), verdict = first[cause]
        yield f"job {cluster}.{process}{f' (and {counts[cause] - 1} more)' if counts[cause] > 1 else ''} {verdict}"
    if rest := causes[MOST_LINES:]:
        (cluster, process), _ = first[rest[0]]
        total = sum(counts[cause] for cause in rest)
        yield f"job {cluster}.{process} (and {total - 1} more) waits for other reasons. Ask about one with doctor JOB"
