"""Values for the autoscaler's decision. Here a job is its (CPUs, GPUs); the cluster's tests use real ClassAds."""

from dataclasses import dataclass, replace

from condorbox.rules import images
from entrypoint.kube.state import Demand, Deployment, Group, ImagePod, UserImage, Worker

HERS, HIS, BARRED = (
    UserImage(user, images.parse(name)) for user, name in (("a", "one"), ("b", "one"), ("a", "barred"))
)


@dataclass
class Room:
    cpus: int
    gpus: int = 0
    own: UserImage | None = None

    def take(self, job):
        cpus, gpus = job.ad
        if fits := job.own == self.own and cpus <= self.cpus and gpus <= self.gpus:
            self.cpus, self.gpus = self.cpus - cpus, self.gpus - gpus
        return fits


def job(cpus=1, gpus=0, nodes=1, count=1, own=None, user="a"):
    return Demand((cpus, gpus), nodes, count, own, own.user if own else user, cpus, gpus)


def group(name="cpu", gpus=0, workers=(), replicas=None, **changes):
    deployment = Deployment(len(workers) if replicas is None else replicas, True)
    return replace(Group(name, 0, 4, 60, (gpus, 2), Room(2, gpus), workers, deployment), **changes)


def allowing(**changes):
    """A group that starts workers on users' images."""
    return group(room_on=lambda own: None if own == BARRED else Room(2, own=own), **changes)


def pod(own, name="pod", free=0, idle=None, **changes):
    return ImagePod(name, own, Worker(name, Room(free, own=own), idle), **changes)
