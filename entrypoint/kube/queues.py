"""Read the queues' idle jobs, and hold those that can have no worker on their image."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from condorbox.rules import images, parsing
from condorbox.rules.messages import say
from entrypoint.condor import groups, pool
from entrypoint.condor.pool import Ad
from entrypoint.kube.state import Demand, UserImage
from entrypoint.security import clients
from entrypoint.settings import node

ATTRIBUTES = (
    *("JobStatus", "JobUniverse", "Requirements", "MinHosts", "Scheduler", "Owner", "SharedOwner", "SharedHomes"),
    *groups.IMAGE_ATTRIBUTES,
    *(f"Request{resource}" for resource in pool.RESOURCES),
)
MOST_KINDS = 1000  # of one user's idle jobs in one round, since each is matched against every worker
PLAIN = "^[-a-zA-Z0-9._:/@]{1,400}$"  # all that a submit takes. condor_qedit can make a name anything


@dataclass
class Queues:
    jobs: dict[Demand, str] = field(default_factory=dict)  # each with its queue's address
    hosts: set[str] = field(default_factory=set)  # the workers that run their jobs
    ids: dict[str, tuple[int, ...]] = field(default_factory=dict)  # each user's uid and gids, where folders are shared
    all_answer: bool = True


def read(slots: Iterable[Ad]) -> Queues:
    """Jobs with the same requirements are read as one, so that a long queue hides no user's jobs."""
    schedds, attributes = pool.schedds(), {*ATTRIBUTES, *(name for slot in slots for name in pool.asked_of_jobs(slot))}
    found = Queues(all_answer=bool(schedds))
    for schedd in schedds:
        try:
            kinds = pool.jobs(schedd, pool.WAITING, limit=1) and pool.kinds(schedd, pool.WAITING, attributes)
            found.hosts |= pool.running_on(schedd)
        except pool.Unavailable:
            found.all_answer = False
            continue
        counts = Counter[str]()
        for ad in kinds:
            counts[ad["Owner"]] += 1
            if counts[ad["Owner"]] <= MOST_KINDS:
                cpus, gpus = (pool.number(ad, f"Request{name}") for name in ("Cpus", "GPUs"))
                job = Demand(ad, pool.nodes(ad), ad["JobCount"], _own(ad), ad["Owner"], max(1, cpus), gpus)
                found.jobs[job] = schedd["MyAddress"]
        for owners in filter(None, (pool.text(schedd, name) for name in ("SharedOwners", "OwnersGroups"))):
            found.ids |= {user.name: user.numbers for user in parsing.users(owners) if user.ids}
    return found


def _own(job: Ad) -> UserImage | None:
    image, user = images.parse(groups.named_image(job)), pool.text(job, "Owner")
    is_plain = job["JobUniverse"] == pool.VANILLA and parsing.ACCOUNT.fullmatch(user)
    return UserImage(user, image) if image and is_plain else None


def refusal(
    job: Demand, slots: Sequence[Ad], offers: Sequence[groups.Offer], faults: Mapping[UserImage, str]
) -> str | None:
    """Why it can have no worker on its image, if it names one. `slots` are those that there are, or can be."""
    if not (name := groups.named_image(job.ad)) or any(groups.has_image(slot, job.ad) for slot in slots):
        return None
    if not (image := images.parse(name)):
        return "Its image has no valid name. Write it like docker://ubuntu:24.04, and submit the job again"
    if job.own and job.own in faults:
        return f"For this job {faults[job.own]}. Check the name, and that the cluster may pull it, then condor_release"
    if job.own and any(offer.allows(image) for offer in offers):
        return None
    have = ", ".join(sorted({pool.text(slot, "OS_Image") for slot in slots} - {""})[:10]) or "none"
    patterns = ", ".join(dict.fromkeys(pattern for offer in offers for pattern in offer.patterns))
    more = f" Workers are started on: {patterns}." if patterns else ""
    more = " A parallel job needs a group with that image." if job.nodes > 1 else more
    return (
        f"The image {image} is not allowed. The workers have: {have}.{more} Submit the job again with one of those, "
        "or have an admin add yours to the chart's values, then condor_release"
    )


def hold(job: Demand, queue: str, reason: str) -> None:
    ad: Ad = job.ad
    name, named = groups.named_image(ad), groups.NAMED_IMAGE
    same = f'({named}) =?= "{name}"' if re.fullmatch(PLAIN, name) else f'!regexp("{PLAIN}", {named})'
    alike = f"JobStatus == {pool.IDLE} && JobUniverse == {ad['JobUniverse']} && Owner =?= {pool.quoted(ad['Owner'])}"
    token, which = clients.heads_token(node.load().domain), ("-constraint", f"{alike} && {same}")
    if clients.run_with(token, "condor_hold", "-addr", queue, "-reason", reason, *which).ok:
        say(f"held jobs of {ad['Owner']}: {reason}")
