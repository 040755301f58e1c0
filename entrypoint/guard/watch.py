"""Look at the worker as often as its headroom calls for, and stop the job that is the cause of a shortage."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from condorbox.rules import layout
from condorbox.rules.messages import say
from entrypoint.guard import (
    hook,
    jobs,
    kills,
    leftovers,
    machine,
    procfs,
    reports,
    surges,
    usage,
    verdicts,
    workaround_failed_starts,
)
from entrypoint.guard.cells import Cells
from entrypoint.guard.gate import Gate
from entrypoint.guard.gauges import Gauges, Reading
from entrypoint.guard.jobs import RunningJob
from entrypoint.guard.meter import Meter
from entrypoint.guard.procfs import Process
from entrypoint.guard.sweeper import Sweeper
from entrypoint.guard.verdicts import Verdict
from entrypoint.system import limits
from entrypoint.system.limits import MIB

SHORTEST_PAUSE, LONGEST_PAUSE, IDLE_PAUSE = 0.01, 0.5, 2
SURVEY_SECONDS, SURVEY_CHANGE = 2, 32 * MIB  # jobs are measured this often, and when memory in use changes this much
GLANCE_SECONDS = 0.1  # how often to look for that change, so as not to miss a spike
GROWING_SECONDS = 2  # for this long after a job has grown, even a small change is worth a survey
AFTERMATH_SECONDS = 10  # a job that fails this soon after a shortage may have failed of it
DYING_SECONDS = 3
CLOSED = Path(layout.CLOSED)
Families = dict[RunningJob, list[Process]]


class Guard:
    def __init__(self, execute: Path, shared: Collection[Path], *, has_users: bool) -> None:
        self.execute, self.gauges, self.cells = execute, Gauges(execute), Cells()
        self.calls, self.reports, self.sweeper = hook.Calls(), reports.Reports(), Sweeper(shared, has_users=has_users)
        self.machine = machine.Machine() if machine.HERE.exists() else None
        self.jobs: list[RunningJob] = []
        self.held: dict[RunningJob, int] = {}  # the memory that each had at the last survey, or at most had
        self.meters: dict[RunningJob, Meter] = {}
        self.passed: dict[Verdict, int] = {}  # each with its time, until its job has left
        self.leaving: set[RunningJob] = set()  # they have ended, and are sending their output
        self.gates: dict[RunningJob, Gate] = {}  # of stopped jobs, whose verdicts wait until their output has been sent
        self.census: dict[RunningJob, kills.Census] = {}  # at the last survey
        self.unexplained_kills, self.killed_at = 0, -float("inf")  # by the kernel
        self.shortage_at = -float("inf")
        self.survey_at = self.rested_at = 0.0
        self.surveyed_memory = 0

    def sweep(self) -> NoReturn:
        self.sweeper.run(self.execute, lambda: self.jobs)

    def run(self) -> NoReturn:
        before, has_surged = self.gauges.read(), False
        while True:
            pause = min(LONGEST_PAUSE, max(SHORTEST_PAUSE, before.safe_seconds())) if self.jobs else IDLE_PAUSE
            calls = self._wait(surges.SHORTEST_PAUSE if has_surged else pause)
            self._refresh()
            with surges.reading(self.gauges, before, self._processes) as (now, has_surged):
                for job in self.cells.follow(self.jobs, now.memory, at_once=bool(calls)):
                    self._blame_or_spare(job)
                self._look(before, now, has_surged=has_surged, has_ended=any(not call.is_starting for call in calls))
            for call in calls:
                self._answer(call)
            self._report()
            before = now

    def _processes(self) -> list[Process]:
        return [each for family in jobs.processes(self.jobs, self.sweeper.slots).values() for each in family]

    def _wait(self, seconds: float) -> list[hook.Call]:
        """Until a hook calls, a survey is due or the time is up."""
        if not self.jobs:
            return self.calls.wait(seconds)
        deadline = time.monotonic() + seconds
        while True:
            glance = 2 * SHORTEST_PAUSE if self._is_a_job_growing() else GLANCE_SECONDS
            calls = self.calls.wait(max(0, min(glance, deadline - time.monotonic())))
            if (
                calls
                or time.monotonic() >= deadline
                or self._is_a_look_due()
                or self._has_changed(self.gauges.memory()[0])
            ):
                return calls

    def _is_a_look_due(self) -> bool:
        return any(meter.look_at < time.monotonic() for meter in self.meters.values())

    def _is_a_job_growing(self) -> bool:
        return any(time.monotonic() < meter.grew_at + GROWING_SECONDS for meter in self.meters.values())

    def _has_changed(self, held: int) -> bool:
        """A fall counts too, since what one job frees can hide what another takes."""
        return abs(held - self.surveyed_memory) > (2 * MIB if self._is_a_job_growing() else SURVEY_CHANGE)

    def _report(self) -> None:
        waiting = {job for job, gate in self.gates.items() if not gate.is_reached()}
        due = {verdict: at for verdict, at in self.passed.items() if verdict.job not in waiting}
        self.reports.send(due, limits.trouble(self.execute))
        # A starter that waits at the gate would keep its slot after the hold, hoping to send the rest.
        jobs.kill_starters(filter(hook.has_passed_on_a_hold, (job.starter for job in self.gates.keys() - waiting)))

    def _refresh(self) -> None:
        ended = set(self.jobs).difference(found := jobs.current(self.execute, self.jobs))
        self.jobs = found
        if ended:
            self.leaving -= ended
            if self.machine:
                self.machine.release(ended)
            for job in ended.intersection(self.gates):
                self.gates.pop(job).remove()
            for job in ended.intersection(self.meters):
                self.meters.pop(job).close()
            self.passed = {verdict: at for verdict, at in self.passed.items() if verdict.job not in ended}
            self.sweeper.calls.put({job.uid for job in ended})

    def _look(self, before: Reading, now: Reading, *, has_surged: bool, has_ended: bool) -> None:
        started, cpu_before, thoroughly = time.monotonic(), time.thread_time(), has_surged or has_ended
        if now.oom_kills > before.oom_kills:
            self.unexplained_kills, self.killed_at = self.unexplained_kills + now.oom_kills - before.oom_kills, started
        if self.unexplained_kills:
            self._account_for_kills()
        out_of_tasks = now.tasks.is_short or now.refused_forks > before.refused_forks
        short = now.memory.is_short or now.disk.is_short
        urgent = (short or self._has_changed(now.memory_held) or self._is_a_look_due()) and started > self.rested_at
        if not self.jobs or not (urgent or out_of_tasks or (short and thoroughly) or started > self.survey_at):
            return
        families = jobs.processes(self.jobs, self.sweeper.slots)
        if not self.unexplained_kills:
            self.census = {job: kills.Census.of(family) for job, family in families.items()}
        threads = {job: sum(process.threads for process in family) for job, family in families.items()}
        verdict = verdicts.on_tasks(threads, now.tasks_running) if out_of_tasks else None
        if not verdict:
            earlier, held = self.held, self._memory(families, now)
            surging = [job for job in held if has_surged and held[job] > earlier.get(job, 0) + MIB]
            verdict = verdicts.on_memory(held, now.memory, surging)
        if not verdict and now.disk.is_short:
            uses = {job: 0 if job in self.leaving else self._disk(job, families[job], now) for job in families}
            verdict = verdicts.on_disk(uses, now.disk)
        if verdict:
            self.shortage_at = started if short or out_of_tasks else self.shortage_at
            self._stop(verdict)
        else:
            self._measure(families, now)
            cost = time.thread_time() - cpu_before  # time spent waiting for a busy CPU is no reason to rest
            self.rested_at, self.survey_at = started + 3 * cost, started + max(SURVEY_SECONDS, 30 * cost)
            self.surveyed_memory = now.memory_held
            if not urgent:
                self.gauges.find_limits()

    def _measure(self, families: Families, now: Reading) -> None:
        for job, meter in self.meters.items():
            meter.measure(families[job], self._in_memory(job), now.safe_seconds())
            if job not in self.leaving:
                workaround_failed_starts.end_if_failed(meter)
        for job in self.meters:
            self._tell(job, is_last=False)

    def _tell(self, job: RunningJob, *, is_last: bool) -> None:
        """The queue hears only from a parallel job's first node, so each reports the largest of those that are here."""
        peak = max(meter.peak for each, meter in self.meters.items() if each.team == job.team)
        self.meters[job].tell(peak, is_last=is_last)

    def _account_for_kills(self) -> None:
        """The kernel was quicker than we were. It picks the largest process, whoever is to blame."""
        running = [job for job in self.jobs if job not in self.leaving]
        now = {job: kills.Census.of(family) for job, family in jobs.processes(running, self.sweeper.slots).items()}
        victims = kills.victims(self.census, now, self.unexplained_kills)
        for job in victims:
            self._blame_or_spare(job)
        # The kernel counts a kill before its victim has gone. With none by now, the victim was no job's.
        if victims or time.monotonic() > self.killed_at + DYING_SECONDS:
            self.unexplained_kills = 0

    def _blame_or_spare(self, job: RunningJob) -> None:
        """The kernel has killed one of its processes."""
        cell, held = self.cells.of.get(job), self.held.get(job, 0)
        if self._is_stopped(job) or job in self.leaving:
            return
        if len(self.jobs) == 1 and self.gauges.has_own_limit and not cell:
            self._stop(verdicts.out_of_memory(job, self.gauges.memory_limit))
        elif cell and cell.has_run_out():
            self._stop(verdicts.out_of_memory(job, cell.limit))
        elif held > verdicts.share(job, self.jobs, "memory"):
            self._stop(verdicts.out_of_memory(job, held))
        else:
            self._run_again(job, "which may have lost a process when this worker ran out of memory")

    def _run_again(self, job: RunningJob, why: str) -> None:
        say(f"requeueing job {job.id}, {why}")
        jobs.kill_starters([job.starter])
        jobs.kill([job], self.sweeper.slots)

    def _is_alone_in_its_account(self, job: RunningJob) -> bool:
        return sum(each.uid == job.uid for each in self.jobs) == 1

    def _in_memory(self, job: RunningJob) -> int:
        return self.sweeper.in_memory(job) if self._is_alone_in_its_account(job) else 0

    def _memory(self, families: Families, now: Reading) -> dict[RunningJob, int]:
        held = {}
        for job, family in families.items():
            files = self._in_memory(job)
            bound = (
                verdicts.share(job, families, "memory") if now.memory.is_short else verdicts.most_memory(job, families)
            )
            held[job] = usage.memory_at_most(family, files)
            # Twice, since a fork or an exit while we count shifts pages between those counted and those to come.
            for _ in range(2):
                if held[job] > bound:
                    held[job] = min(held[job], usage.memory(family, files))
            if cell := self.cells.of.get(job):
                held[job] = max(held[job], cell.held())
        self.held = {job: held[job] or self.held.get(job, 0) for job in held}
        return held

    def _disk(self, job: RunningJob, family: list[Process], now: Reading) -> int:
        nameless = [file for process in family for file in procfs.nameless_files(process)]
        outside = self.sweeper.on_disk(job) if self._is_alone_in_its_account(job) else []
        return usage.size([*leftovers.tree(job.scratch.parent), *nameless, *outside], now.bytes_per_file)

    def _stop(self, verdict: Verdict) -> None:
        """Kill the job at once. Its starter then waits at the gate or in our hook, until the job is held."""
        job = verdict.job
        if all(each.job != job for each in self.passed):
            self.passed[verdict] = int(time.time())
            say(f"stopping job {job.id}: {verdict.reason}")
            if job.has_results and verdict.code != verdicts.DISK and job not in self.leaving:
                with suppress(OSError):
                    self.gates[job] = Gate(job.starter)
        jobs.kill([job], self.sweeper.slots)
        if verdict.code == verdicts.DISK:
            sandbox = [leftovers.Place(job.scratch.with_name(name), None) for name in ("scratch", "user")]
            leftovers.remove(sandbox, [job.uid], (), (), careful=False)
        if self._is_alone_in_its_account(job):
            self.sweeper.remove([job.uid], careful=True)

    def _answer(self, call: hook.Call) -> None:
        job = next((job for job in self.jobs if job.starter == call.starter), None)
        if job in self.meters and not call.is_starting and job not in self.leaving:
            self.meters[job].finish()
            self._tell(job, is_last=True)
        if call.is_starting:
            if job and job not in self.meters:
                if self._turns_away(job):
                    hook.release(call)  # or it would outlive its starter
                    return
                self.meters[job] = Meter(job)
                self.cells.enter(job, self.jobs, self.gauges.memory()[1])
            self.sweeper.calls.put(call)
        elif not job or job in self.gates or (not self._is_stopped(job) and self._has_ended_by_itself(job, call)):
            self.leaving |= {job} if job else set()
            hook.release(call)

    def _turns_away(self, job: RunningJob) -> bool:
        """The startd may have taken a job just before it heard that it should not."""
        if CLOSED.exists():
            self._run_again(job, "since this worker takes no more")
        elif self.machine and job.machine and not self.machine.admits(job):
            self._run_again(job, "since a job on another worker of this machine has just taken its room")
        else:
            return False
        return True

    def _is_stopped(self, job: RunningJob) -> bool:
        return any(verdict.job == job for verdict in self.passed)

    def _has_ended_by_itself(self, job: RunningJob, call: hook.Call) -> bool:
        """If its worker ended it instead, or a shortage may have, it is run again."""
        # A shadow takes one evicted node of a parallel job for finished, and so the whole job without its output.
        if call.has_lost_its_startd() or (job.is_parallel and hook.is_evicting(job.slot)):
            self._run_again(job, "which has lost its slot")
        elif self.shortage_at > time.monotonic() - AFTERMATH_SECONDS and call.status():
            self._run_again(job, "which may have failed because this worker ran short")
        else:
            return True
        hook.release(call)  # or it would outlive its starter
        return False
