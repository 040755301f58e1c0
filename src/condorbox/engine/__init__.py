"""The one package that talks to Docker or Podman. Both speak Docker's API."""

from condorbox.console import Error, Progress
from condorbox.engine.connection import Machine, explained
from condorbox.engine.containers import Container, Result
from condorbox.engine.images import Image
from condorbox.engine.volume_files import VolumeFiles

__all__ = ["Container", "Engine", "Error", "Image", "Machine", "Progress", "Result", "explained"]


class Engine(VolumeFiles):
    pass
