"""Fill in a `View`: read the queue and the pool once, and call the workers that are in doubt."""

import json
import os
import random
import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from condorbox.rules.parsing import PORT
from entrypoint.condor import addresses, tools
from entrypoint.condor.phrases import Phrase
from entrypoint.recovery import decide
from entrypoint.recovery.decide import lost_workers, stuck_schedd, unreachable_workers
from entrypoint.recovery.state import Claim, Pool, QueuedJob, View
from entrypoint.settings import node
from entrypoint.system import network

MOST_PINGS, PING_SECONDS = 8, 5
# DAGMan's own jobs, of universe 7, use no worker and outlive a restart of the schedd.
WATCHED = "(member(JobStatus, {2, 6, 7}) && JobUniverse != 7) || (JobStatus == 4 && Unfinished =?= true)"
COLUMNS = (
    *("ClusterId", "ProcId", "JobUniverse", "JobStatus"),
    *("RemoteHosts ?: RemoteHost", "PublicClaimIds ?: PublicClaimId", "LastRemoteHost", "LastPublicClaimId"),
    *(
        "WorkersLost",
        'OwnLimits ?: (isString(ConcurrencyLimits) && isUndefined(PoolLimits) ? strcat(ConcurrencyLimits, ",") : "")',
    ),
    *("Unfinished", "time() > LastJobLeaseRenewal + JobLeaseDuration"),
)
LISTED = 'MyType == "DaemonMaster" || (MyType == "Machine" && SlotType != "Dynamic")'


def _cell(text: str) -> Any:
    """Users and workers set these attributes, so any may be of the wrong type."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _table(tool: str, *question: str, columns: Collection[str], timeout: float = 10) -> list[list[Any]] | None:
    reply = tools.run(tool, *question, "-af:tV", *columns, timeout=timeout)
    rows = (list(map(_cell, line.split("\t"))) for line in reply.output.split("\n"))
    return [row for row in rows if len(row) == len(columns)] if reply.ok else None


def _claims(job: str, slots: object, ids: object) -> list[Claim]:
    pairs = zip(str(slots).split(","), str(ids).split(","), strict=False)
    return [Claim(job, slot, each) for slot, each in pairs if re.match(r"<[^>\0]*>#[0-9]{1,18}#[!-~]*$", each)]


def queued_job(row: list[Any]) -> QueuedJob:
    cluster, process, universe, status, slots, ids, last_slot, last_id, lost, limits, unfinished, is_late = row
    shadows_job = f"{cluster}.{0 if universe == 11 else process}"
    return QueuedJob(
        *(f"{cluster}.{process}", universe, status),
        *(_claims(shadows_job, slots, ids), _claims(shadows_job, last_slot, last_id)),
        *(lost if isinstance(lost, int) else 0, limits if isinstance(limits, str) else ""),
        *(unfinished is True, is_late is True),
    )


def _queue(view: View) -> list[QueuedJob] | None:
    asked = [job.split(".") for job in decide.jobs_in_question(view)]
    clusters, processes = (", ".join({job[part] for job in asked}) for part in (0, 1))
    which = f"{WATCHED} || (member(ClusterId, {{{clusters}}}) && member(ProcId, {{{processes}}}))"
    patience = 60 if stuck_schedd.keeps_stalling(view) else 10
    rows = _table("condor_q", "-allusers", "-constraint", which, columns=COLUMNS, timeout=patience)
    return None if rows is None else list(map(queued_job, rows))


def _pool() -> Pool | None:
    columns = ("MyType", "Name", "MyAddress", "GoneAt ?: DaemonStartTime", "Gone")
    rows = None if node.HEADLESS.exists() else _table("condor_status", "-any", "-constraint", LISTED, columns=columns)
    if rows is None:
        return None
    ads = sorted((row for row in rows if type(row[3]) is int), key=lambda row: row[3])  # so that the latest wins
    slots = [(at, str(name), str(address)) for kind, name, address, at, _ in ads if kind == "Machine"]
    masters = [(at, str(address), str(what or "")) for kind, _, address, at, what in ads if kind != "Machine"]
    return Pool(
        addresses={address for _, _, address in slots if addresses.PLAIN.fullmatch(address)},
        startds={name.split("@", 1)[-1]: at for at, name, _ in slots},
        masters={addresses.endpoint(address): at for at, address, what in masters if not what},
        gone={what: at for at, _, what in masters if what},
    )


def _answers(address: str) -> bool:
    """Through its broker, if it has one. A refusal counts as an answer, since a claim brings its own credential."""
    verbose = os.environ | {"_CONDOR_TOOL_DEBUG": "D_SECURITY:2"}
    ping = tools.run("condor_ping", "-address", address, "-debug", "READ", environment=verbose, timeout=PING_SECONDS)
    return ping.ok or Phrase.SERVER_ANSWERED.text in ping.errors


def at(view: View, pods_service: str | None) -> View:
    """The view comes with the previous cycle's queue. While nothing runs and all is well, nothing is read."""
    if decide.needs_the_queue(view):
        view = replace(view, queue=_queue(view), pool=(pool := _pool()) or Pool(), has_pool=pool is not None)
    if pods_service and lost_workers.silent(view):
        prefix = f"{pods_service.partition('.')[0].removesuffix('pods')}worker-"
        view = replace(view, pods=network.resolve(pods_service, PORT), worker_prefix=prefix)
    view = replace(view, closed=addresses.unreachable(decide.addresses_in_question(view)))
    doubtful = sorted(unreachable_workers.to_ping(view))
    tried = random.sample(doubtful, min(MOST_PINGS, len(doubtful)))
    with ThreadPoolExecutor(MOST_PINGS) as threads:
        return replace(view, pinged=dict(zip(tried, threads.map(_answers, tried), strict=True)))
