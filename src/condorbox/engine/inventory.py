"""What an engine holds, and how large it is."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus

import docker.errors

from condorbox.engine.containers import Container, Containers


@dataclass(frozen=True)
class Stored:
    """An image."""

    id: str
    tags: tuple[str, ...]
    was_pulled_by_digest: bool
    labels: Mapping[str, str]
    size: int  # with the layers that it shares


class Inventory(Containers):
    def stored_images(self) -> list[Stored]:
        def real(names: list[str] | None) -> tuple[str, ...]:
            return tuple(name for name in names or () if not name.startswith("<none>"))

        return [
            Stored(each["Id"], tags, not tags and bool(real(each["RepoDigests"])), each["Labels"] or {}, each["Size"])
            for each in self._api.images()
            for tags in [real(each["RepoTags"])]
        ]

    def last_step(self, image: str) -> str:
        """Of those that built it."""
        with suppress(docker.errors.NotFound, IndexError):
            return str(self._api.history(image)[0]["CreatedBy"])
        return ""

    def every_container(self) -> list[Container]:
        """Whoever made it, and whether or not it runs."""
        return self._listed()

    def remove_image(self, name: str) -> bool:
        """Return whether it is gone. The engine keeps one that a container or another image needs."""
        try:
            self._api.remove_image(name)
        except docker.errors.APIError as error:
            if error.status_code not in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                raise
            return bool(error.status_code == HTTPStatus.NOT_FOUND)
        return True

    def every_volume(self) -> set[str]:
        return {each["Name"] for each in self._api.volumes()["Volumes"] or ()}

    def volume_sizes(self) -> dict[str, int]:
        """Empty if the engine cannot say now: Docker measures for one caller at a time."""
        with suppress(docker.errors.APIError):
            volumes = self._request("GET", "system/df", params={"type": "volume"}).json()["Volumes"] or ()
            return {each["Name"]: max(0, (each.get("UsageData") or {}).get("Size", 0)) for each in volumes}
        return {}
