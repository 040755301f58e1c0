"""What the autoscaler tells doctor of the chart's worker groups, through the head. No worker may send such an ad."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from condorbox.rules import images
from entrypoint.condor import pool
from entrypoint.condor.pool import Ad

KIND = "WorkerGroup"
IMAGE_ATTRIBUTES = ("DockerImage", "ContainerImage")
NAMED_IMAGE = " ?: ".join(IMAGE_ATTRIBUTES)


@dataclass(frozen=True)
class Offer:
    name: str
    slot: Ad  # as one of its new workers would have it
    space: int  # for how many more
    patterns: Sequence[str]  # of the images that it starts workers on
    trouble: str  # why it cannot grow

    def allows(self, image: images.Image) -> bool:
        return any(map(image.matches, self.patterns))


def named_image(job: Ad) -> str:
    """Empty unless the job requires it, since its user may have such an attribute for other ends."""
    name = next(filter(None, (pool.text(job, name) for name in IMAGE_ATTRIBUTES)), "")
    return name if name and "HasDocker" in pool.written(job, "Requirements") else ""


def on_image(slot: Ad, name: str) -> Ad:
    """That slot, as config.d/47-images.conf would have it on a worker with this image."""
    changed, image = pool.new_ad(repr(slot)), images.parse(name)
    changed["OS_Image"] = name
    for attribute in ("HasDockerURL", "HasContainer", "HasDocker") if image else ():
        asked = " ?: ".join(f"TARGET.{each}" for each in IMAGE_ATTRIBUTES)
        changed[attribute] = pool.expression(f'regexp("{image and image.spellings()}", {asked}) =?= true')
    return changed


def has_image(slot: Ad, job: Ad) -> bool:
    """Also true of another pool's worker that can start containers."""
    return pool.holds("TARGET.HasDockerURL || TARGET.HasDocker", job, slot)


def advertise(offers: Iterable[Offer]) -> None:
    fields = (
        {"Name": o.name, "Slot": repr(o.slot), "Space": o.space, "Images": " ".join(o.patterns), "Trouble": o.trouble}
        for o in offers
    )
    pool.advertise([pool.new_ad({"MyType": KIND, **each}) for each in fields])


def advertised() -> list[Offer]:
    ads = sorted(pool.generic(KIND), key=lambda ad: ad["Name"])
    return [
        Offer(ad["Name"], pool.parse_ad(ad["Slot"]), ad["Space"], ad["Images"].split(), ad["Trouble"]) for ad in ads
    ]
