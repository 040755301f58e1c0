"""Share one machine with other workers. config.d/51-one-machine.conf has the policy.

The startd hears what their jobs have, so that it offers only the rest. That news can come late, so the guard also
checks each job just before it starts, under a lock that all the workers share.
"""

import json
import socket
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NoReturn

from condorbox.rules import layout
from entrypoint.condor import gone, live_config, tools
from entrypoint.guard import reports
from entrypoint.guard.jobs import RunningJob
from entrypoint.guard.ledger import Ledger, Promise, Promises
from entrypoint.system import paths
from entrypoint.system.limits import MIB

FOLDER = Path(layout.MACHINE)
HERE = Path("/", layout.WORKERS_HERE)
OFFLINE = paths.RUN / "offline-gpus.conf"
PERIOD, PERIOD_ALONE = 0.1, 1
RESTART_SECONDS = 120  # a worker that has been dead for longer has gone, as an old one has after a reboot


def _counted(workers: Iterable[Promises]) -> list[Promise]:
    return [promise for promises in workers for promise in promises.values() if promise.counts]


def _running(promises: Iterable[Promise]) -> list[Promise]:
    return [promise for promise in promises if promise.ended is None]


class Machine:
    def __init__(self) -> None:
        self.ledger, self.pipe = Ledger(FOLDER, socket.gethostname()), reports.Pipe("machine-reports")
        self.own: dict[str, Promise] = {}
        self.starters: dict[str, int] = {}  # by slot
        self.dead_since: dict[str, float] = {}

    def admits(self, job: RunningJob) -> bool:
        """If so, it now counts."""
        new, (cpus, memory, workers) = Promise(job.cpus, job.memory // MIB, list(job.gpus)), job.machine
        with self.ledger.locked():
            alive, _ = self.ledger.others()
            others = _counted(alive.values()) if len(alive) >= workers else _running(_counted(alive.values()))
            every = [new, *others, *_running(promise for slot, promise in self.own.items() if slot != job.slot)]
            is_too_much = sum(each.cpus for each in every) > cpus or sum(each.memory for each in every) > memory
            if others and (is_too_much or any(gpu in each.gpus for each in others for gpu in new.gpus)):
                return False
            self.own[job.slot], self.starters[job.slot] = new, job.starter
            self.ledger.write(self.own)
        return True

    def release(self, jobs: Collection[RunningJob]) -> None:
        with self.ledger.locked():
            for job in (job for job in jobs if self.starters.get(job.slot) == job.starter):
                self.own[job.slot] = self.own[job.slot]._replace(ended=time.monotonic())
            self.ledger.write(self.own)

    def follow(self) -> NoReturn:
        while True:
            with self.ledger.locked():
                (alive, dead), own = self.ledger.others(), _counted([self.own])
                for name in [name for name in dead if not _running(dead[name].values())]:
                    self.ledger.forget(name)
                    del dead[name]
            self._tell_the_startd(alive, own)
            self._announce(dead)
            time.sleep(PERIOD if alive else PERIOD_ALONE)

    def _tell_the_startd(self, alive: Mapping[str, Promises], own: list[Promise]) -> None:
        """Workers that only divide the machine have a part each. The head then need not hear of every change."""
        here = dict(line.split(" = ") for line in HERE.read_text().splitlines())
        is_shared, others = len(alive) >= int(here["CONDORBOX_WORKERS_HERE"]), _counted(alive.values())
        figures: dict[str, object] = {"SharedMachine": here["CONDORBOX_MACHINE"] if is_shared else None}
        for whose, promises in (
            {"Others": others, "Own": own}.items() if is_shared else (("Others", _running(others)), ("Own", []))
        ):
            figures[f"{whose}Cpus"] = sum(each.cpus for each in promises)
            figures[f"{whose}Memory"] = sum(each.memory for each in promises)
        if tools.local_address("startd"):
            _take_offline({gpu for each in others for gpu in each.gpus})
        ad = "".join(f"{name} = {json.dumps(value).replace('null', 'undefined')}\n" for name, value in figures.items())
        is_news = ad != self.pipe.sent and (is_shared or "SharedMachine = undefined" not in self.pipe.sent)
        if ad != self.pipe.sent or self.pipe.is_due():
            self.pipe.send(ad, to_the_head=is_news)

    def _announce(self, dead: Collection[str]) -> None:
        """Their jobs would otherwise wait out their leases."""
        self.dead_since = {name: self.dead_since.get(name, time.monotonic()) for name in dead}
        for name, since in self.dead_since.items():
            if time.monotonic() > since + RESTART_SECONDS:
                with self.ledger.locked():
                    is_dead = name in self.ledger.others()[1]
                if is_dead and gone.announce([gone.of_host(name)]).ok:
                    with self.ledger.locked():
                        self.ledger.forget(name)


def _take_offline(gpus: Collection[str]) -> None:
    line = f"OFFLINE_MACHINE_RESOURCE_GPUs = {','.join(sorted(gpus))}\n" if gpus else ""
    live_config.apply("startd", OFFLINE, line)
