"""Make a sound queue of a damaged one, in which no job's number is used twice."""

import os
import re
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path

from entrypoint.backup import holds
from entrypoint.condor import queue_log, tools
from entrypoint.condor.queue_log import NEW, SET, Ads, Record
from entrypoint.system import paths, processes

CAUSE = "the queue's file was damaged, and this job's record may be incomplete"
NEEDED = {b"clusterid", b"procid", b"owner", b"user", b"jobuniverse", b"cmd", b"iwd"}  # to be a job at all
RUNNING = (b"2", b"6", b"7")
HEADER = b"0.0"
ENDED = re.compile(rb'GlobalJobId = (".*#(\d+)\.\d+#\d+")\n')
SKIPPED = 1000  # numbers, which jobs may have had that left no trace
REWRITE_SECONDS, REWRITE_NOW = 15, paths.RUN / "config.d/rewrite-the-queue.conf"


def from_memory() -> bool:
    """A schedd that still runs has the whole queue. Have it write the file anew, and return whether it has."""
    if not tools.answers("schedd", 5):
        return False
    try:
        REWRITE_NOW.write_text("QUEUE_CLEAN_INTERVAL = 1\n")
        processes.send(signal.SIGHUP, "condor_schedd")
        # It writes only a queue that has changed.
        if job := tools.run("condor_q", "-allusers", "-limit", "1", "-af:j").output.split():
            tools.run("condor_qedit", job[0], "QueueRewritten", str(int(time.time())))
        deadline = time.monotonic() + REWRITE_SECONDS
        while (damage := queue_log.damage(paths.QUEUE_LOG)) and time.monotonic() < deadline:
            time.sleep(0.5)
    finally:
        REWRITE_NOW.unlink(missing_ok=True)
        processes.send(signal.SIGHUP, "condor_schedd")
    return not damage


def _history(spool: Path) -> Iterator[re.Match[bytes]]:
    for path in spool.glob("history*"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            yield from filter(None, map(ENDED.fullmatch, file))


def _beside_the_damage(log: Path) -> set[bytes]:
    """The keys of the records just before and after each damaged line."""
    found, last, is_after = set(), b"", False
    with log.open("rb") as file:
        for line in file:
            if not queue_log.SOUND.fullmatch(line):
                found.add(last)
                is_after = True
            elif key := queue_log.parse(line).key:
                found |= {key} if is_after else set()
                last, is_after = key, False
    return found


def _numbers(keys: Mapping[bytes, object] | set[bytes]) -> set[int]:
    """Of the clusters that these ads belong to."""
    return {int(found[1]) for key in keys if (found := holds.JOB.fullmatch(key) or holds.CLUSTER.fullmatch(key))}


def _without_empty_clusters(ads: Ads) -> Ads:
    has_jobs = _numbers(holds.jobs(ads))
    for number, key in holds.clusters(ads).items():
        is_sweep = {b"jobmaterializedigestfile", *NEEDED - {b"procid"}} <= ads[key].keys()
        if int(number) not in has_jobs and not is_sweep:
            del ads[key]
    return ads


def from_the_file(log: Path, *, spares_running_jobs: bool, cause: str = CAUSE) -> Iterator[str]:
    """Keep the jobs that can be read, and hold them. Yield sentences that say what was done."""
    source, stamp = log, time.strftime("%Y%m%d-%H%M%S")
    log.touch()
    os.link(log, kept := log.parent.with_name(f"damaged-queue-{stamp}"))
    # The schedd keeps one earlier log, from when it last wrote the file anew.
    earlier = max(log.parent.glob(f"{log.name}.[0-9]*"), key=os.path.getmtime, default=None)
    if earlier and queue_log.has_lost_its_start(log) and not queue_log.replay(queue_log.committed(log), ()):
        source, spares_running_jobs = earlier, False
        yield f"The queue is back as it was at {time.ctime(earlier.stat().st_mtime)}. Later jobs are lost."
    elif not log.stat().st_size:
        yield "The jobs that were in the queue are lost."

    ads = queue_log.replay(queue_log.committed(source), {*holds.ATTRIBUTES, *NEEDED, b"globaljobid", b"nextclusternum"})
    jobs, whole_clusters = holds.jobs(ads), holds.clusters(ads)
    seen = _numbers({record.key for record in chain(queue_log.committed(source), queue_log.committed(log))})
    stored = ads.get(HEADER, {}).get(b"nextclusternum", b"")
    highest = max([int(stored) if stored.isdigit() else 0, *seen])
    by_id = {job.get(b"globaljobid"): key for key, job in jobs.items()}
    for ended in _history(log.parent):
        highest = max(highest, int(ended[2]))
        ads.pop(by_id.get(ended[1], b""), None)
    for key, job in jobs.items():
        if not (job.keys() >= NEEDED and key.partition(b".")[0] in whole_clusters):
            ads.pop(key, None)
    ads = _without_empty_clusters(ads)

    if touched := sorted(_numbers(_beside_the_damage(source))):
        yield f"Jobs {', '.join(map(str, touched))} were next to the damage. Check them, or submit them again."
    running = {key for key, job in jobs.items() if spares_running_jobs and job.get(b"jobstatus") in RUNNING}
    header = [] if HEADER in ads else [Record(NEW, HEADER, b"Job", b"Machine")]
    header += [Record(SET, HEADER, b"NextClusterNum", b"%d" % (highest + SKIPPED))]
    held = holds.rewrite(source, log, ads, cause, running, header)
    yield f"The queue has {len(holds.jobs(ads))} jobs, and {held} of them are held until: condorbox release"
    yield f"The next job gets number {highest + SKIPPED}. The damaged file is kept as {kept.name} in {paths.STATE}."
