"""A small file on a volume. Only a container can reach one, but it need not start, and so needs no program."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from condorbox.engine.archives import archive
from condorbox.engine.images import CACHE, Images
from condorbox.engine.inventory import Inventory
from condorbox.engine.streams import Streams
from condorbox.engine.talk import Talking

EMPTY_IMAGE = f"{CACHE}/empty:1"
FOLDER = "/volume"


class VolumeFiles(Images, Inventory, Streams, Talking):
    @contextmanager
    def _mounted(self, volume: str, labels: Mapping[str, str]) -> Iterator[str]:
        if not self.image(EMPTY_IMAGE):
            with tempfile.TemporaryDirectory() as work:
                (root := Path(work, "root.tar")).write_bytes(archive({"empty": b""}))
                self.import_root(root, EMPTY_IMAGE, self.platform)
        container = self._create(
            EMPTY_IMAGE, None, command=["unused"], network_mode="none", volumes=[f"{volume}:{FOLDER}"], labels=labels
        )
        try:
            yield str(container.id)
        finally:
            container.remove(force=True)

    def read_from_volume(self, volume: str, name: str, labels: Mapping[str, str]) -> str | None:
        with self._mounted(volume, labels) as container:
            return self.read(container, f"{FOLDER}/{name}")

    def write_to_volume(self, volume: str, name: str, text: str, labels: Mapping[str, str]) -> None:
        with self._mounted(volume, labels) as container:
            self.write(container, archive({name: text.encode()}), FOLDER)
