"""Collect what only the debug logs tell: which process is each job's shadow, and the first signs of trouble."""

import queue
import re
import threading

from entrypoint.condor import addresses
from entrypoint.condor.phrases import Phrase
from entrypoint.recovery import claim_secrets
from entrypoint.recovery.state import Heard, Sign
from entrypoint.supervisor.logs import Logs
from entrypoint.system import processes

CONNECT_FAILED = "CEDAR:6001"  # HTCondor's error code


class Signs:
    def __init__(self, logs: Logs) -> None:
        self.heard, self.urgent = queue.SimpleQueue[Heard](), threading.Event()
        self.jobs: dict[int, str] = {}  # by their shadow's pid
        self.parallel: set[str] = set()
        logs.listen(Phrase.SHADOW_STARTED, lambda line: self.parallel.add(f"{line[2]}.{line[3]}"), having="PARALLEL")
        logs.listen(Phrase.JOB_AND_PID, self._hear_a_shadow)
        logs.listen(Phrase.PARALLEL_JOB_ENDED, lambda _: self._note(Sign.ENDED))
        logs.listen(Phrase.RELEASE_FAILED, lambda line: self._note(Sign.STALLED, line[1].strip()))
        logs.listen(Phrase.SLOT_MISSING, lambda _: self._note(Sign.SLOT_MISSING))
        logs.listen(Phrase.MATCH_DELETED, lambda line: self._note(Sign.DROPPED, job=f"{line[2]}.{line[3]}"))
        logs.listen(Phrase.SEND_FAILED, self._hear_a_failed_claim, having="REQUEST_CLAIM")
        logs.listen(Phrase.CLAIM_TIMED_OUT, self._hear_a_failed_claim)

    def shadows(self) -> dict[str, int]:
        """The pids of the shadows that are alive, by job."""
        known = self.jobs.copy()
        for pid in known.keys() - set(processes.find("condor_shadow") if known else ()):
            del self.jobs[pid], known[pid]
        return {job: pid for pid, job in known.items()}

    def _note(self, sign: Sign, subject: str = "", job: str = "") -> None:
        self.heard.put(Heard(sign, subject, job))
        if sign not in (Sign.SILENT, Sign.DROPPED):  # these come in crowds, and can wait
            self.urgent.set()

    def _hear_a_shadow(self, line: re.Match[str]) -> None:
        job, pid, text = f"{line[1]}.{line[2]}", line[3].strip("()"), line.string[line.end() :]
        if not pid.isdecimal():
            return  # the line is from a child of the shadow
        self.jobs[int(pid)] = job
        if text.startswith(Phrase.STARTER_NOT_FOUND.text):
            self._note(Sign.SILENT, pid, job)
        elif text.startswith(Phrase.RECONNECT_FAILED.text):
            self._note(Sign.GAVE_UP, pid, job)
        elif job in self.parallel and Phrase.TELLS_STARTD.pattern.match(text) and "DEACTIVATE_CLAIM" in text:
            self.parallel.discard(job)
            for claim in claim_secrets.of_job(job):
                self._note(Sign.ENDING, claim, job)

    def _hear_a_failed_claim(self, line: re.Match[str]) -> None:
        had_contact = line.re == Phrase.SEND_FAILED.pattern and CONNECT_FAILED not in line.string
        for address in addresses.PLAIN.findall(line.string):
            self._note(Sign.CLAIM_FAILED if had_contact else Sign.NO_CONTACT, addresses.identity(address))
