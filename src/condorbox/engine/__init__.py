"""The one package that talks to Docker or Podman. Both speak Docker's API."""

from condorbox.engine.connection import Machine, explained
from condorbox.engine.containers import Container, Result
from condorbox.engine.images import CACHE, Image
from condorbox.engine.volume_files import VolumeFiles as Engine

__all__ = ["CACHE", "Container", "Engine", "Image", "Machine", "Result", "explained"]
