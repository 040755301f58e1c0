"""Find, build and move images."""

import json
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import docker.errors
import docker.utils

from condorbox.engine.archives import Recipe, only_file
from condorbox.engine.connection import Connection
from condorbox.rules.messages import PREFIX, Problem, Progress, quietly

CACHE = "localhost/condorbox-cache"  # the repository of the images that only we use


@dataclass(frozen=True)
class Image:
    id: str
    platform: str
    size: int
    digest: str
    labels: Mapping[str, str]
    has_triggers: bool
    volumes: tuple[str, ...]
    sets_home: bool


def _follow(events: Iterable[Mapping[str, Any]], progress: Progress, failure: str) -> Mapping[str, Any]:
    """Show a stream, which is also where errors arrive. Return what it says of its result."""
    result: Mapping[str, Any] = {}
    last = ""
    for event in events:
        if error := event.get("error") or event.get("errorDetail", {}).get("message"):
            raise Problem(last.removeprefix(PREFIX) if last.startswith(PREFIX) else f"{failure}: {last} {error[-400:]}")
        text = event.get("stream", "").replace("\033[91m", "").replace("\033[0m", "").strip()
        if text and not text.startswith(("Removing intermediate", "--->")) and not last.startswith(PREFIX):
            last = text.splitlines()[-1]
            progress(last)
        if "status" in event:
            progress(" ".join(event.get(key, "") for key in ("id", "status", "progress")))
        if isinstance(event.get("aux"), dict):
            result = event["aux"]
    return result


class Images(Connection):
    def image(self, name: str, platform: str | None = None) -> Image | None:
        """Where the engine holds several platforms under that name, `platform` chooses. The id is that of them all."""
        try:
            found = self._api.inspect_image(name)
        except docker.errors.NotFound:
            return None
        if platform and "Descriptor" in found:
            choice = json.dumps(dict(zip(("os", "architecture"), platform.split("/"), strict=True)))
            with suppress(docker.errors.NotFound):
                one = self._request("GET", f"images/{name}/json", params={"platform": choice}).json()
                found = one | {"Id": found["Id"]}
        config = found.get("Config") or {}
        return Image(
            id=found["Id"],
            platform=f"{found['Os']}/{found['Architecture']}",
            size=found["Size"],
            digest=next(iter(found.get("RepoDigests") or ()), "").partition("@")[2],
            labels=config.get("Labels") or {},
            has_triggers=bool(config.get("OnBuild")),
            volumes=tuple(config.get("Volumes") or ()),
            sets_home=any(line.startswith("HOME=") for line in config.get("Env") or ()),
        )

    def read_paths(self, image: str, paths: Sequence[str], platform: str) -> dict[str, tuple[str, bytes]]:
        """For those that the image has: where each leads, and a file's content. The container is never started."""
        container = self._api.create_container(image, entrypoint=["unused"], platform=platform, use_config_proxy=False)

        def facts(path: str) -> Any:
            # The SDK's own call would also fetch all of a folder.
            reply = self._request("HEAD", f"containers/{container['Id']}/archive", params={"path": path})
            return docker.utils.decode_json_header(reply.headers["X-Docker-Container-Path-Stat"])

        def read(path: str) -> tuple[str, bytes]:
            if link := (stat := facts(path)).get("linkTarget"):
                stat = facts(path := posixpath.normpath(posixpath.join(posixpath.dirname(path), link)))
            if stat["mode"] >> 24:  # in Go's mode bits, anything but a plain file
                return path, b""
            return path, only_file(self._api.get_archive(container, path)[0])

        found = {}
        try:
            for path in paths:
                with suppress(docker.errors.NotFound):
                    found[path] = read(path)
        finally:
            self._api.remove_container(container, v=True)
        return found

    def pull(self, name: str, platform: str | None, progress: Progress) -> None:
        try:
            events = self._api.pull(name, platform=platform, stream=True, decode=True)
            _follow(events, progress, f"cannot pull {name}")
        except docker.errors.APIError as error:
            raise Problem(f"cannot pull {name}: {error.explanation}. Check the name, or `{self._login}`") from None

    def push(self, name: str, progress: Progress) -> str:
        """Push with the user's own credentials, and return the digest."""
        said: list[str] = []

        def listen(line: str) -> None:
            said.extend(re.findall(r"digest: (sha256:\w+)", line))
            progress(line)

        events = self._api.push(name, stream=True, decode=True)
        _follow(events, listen, f"cannot push {name} (is `{self._login}` needed?)")
        return said[-1]

    @property
    def _login(self) -> str:
        return "podman login" if self.is_podman else "docker login"

    def build(self, context: bytes, platform: str, progress: Progress, *, cache: bool = True) -> str:
        """Build with no tag, and return the image's id. Its steps get the user's proxies, but do not keep them.

        On Docker this is the classic builder, whose steps' output is plain text.
        """
        events = self._api.build(
            fileobj=BytesIO(context),
            custom_context=True,
            platform=platform,
            nocache=not cache,
            rm=True,
            forcerm=True,
            decode=True,
        )
        return str(_follow(events, progress, "a build step failed")["ID"])

    def assemble(self, recipe: Recipe, platform: str, progress: Progress) -> str:
        """Like `build`, for a recipe that runs nothing, and may copy from an image of another platform."""
        if not self.is_podman:
            return self._build_quickly(recipe, platform, progress)
        # Podman shares a layer between images only if it commits each line, which is slow.
        files, metadata = recipe.split()
        return self.configure(self._build_quickly(files, platform, progress), metadata)

    def configure(self, image: str, instructions: Sequence[str]) -> str:
        """Apply metadata instructions in one step."""
        found = self._api.inspect_image(image)
        recipe = Recipe("\n".join([f"FROM {found['Id']}", *instructions]), {})
        return self._build_quickly(recipe, f"linux/{found['Architecture']}", quietly, layers=False)

    def _build_quickly(self, recipe: Recipe, platform: str, progress: Progress, *, layers: bool = True) -> str:
        """On Docker, with BuildKit. The classic builder scans the base for each line, and mixes media types."""

        def named(line: re.Match[str]) -> str:
            """BuildKit takes no id."""
            found, image, names = self._api.inspect_image(line[1]), self.image(line[1], platform), [line[1]]
            if not self.is_podman and not (names := found["RepoTags"] or found["RepoDigests"]):
                self.tag(line[1], (names := [f"{CACHE}/nameless:{line[1][7:23]}"])[0])
            return f"FROM --platform={image.platform if image else platform} {names[0]}"

        dockerfile = re.sub(r"^FROM (sha256:\w+)", named, recipe.dockerfile, flags=re.MULTILINE)
        query = {"version": 2, "platform": platform, "rm": True, "forcerm": True, "layers": layers}
        context, tar = replace(recipe, dockerfile=dockerfile).context(), {"Content-Type": "application/x-tar"}
        with self._request("POST", "build", params=query, data=context, headers=tar, stream=True) as reply:
            events = map(json.loads, filter(None, reply.iter_lines()))
            return str(_follow(events, progress, "a build step failed")["ID"])

    def labelled(self, label: str) -> str | None:
        """The image with this label and the shortest history: any others were built on top of it."""
        found = sorted(self._api.images(all=True, filters={"label": label}), key=lambda image: image["Created"])
        ids: list[str] = [image["Id"] for image in found]
        return min(ids, key=lambda image: len(self._api.history(image)), default=None)

    def import_root(self, archive: Path, name: str, platform: str) -> None:
        repository, tag = docker.utils.parse_repository_tag(name)
        query = {"fromSrc": "-", "repo": repository, "tag": tag, "platform": platform}
        with archive.open("rb") as file:
            reply = self._request("POST", "images/create", params=query, data=file)
        _follow(map(json.loads, reply.text.splitlines()), quietly, f"cannot import {name}")

    def tag(self, image: str, name: str) -> None:
        self._api.tag(image, *docker.utils.parse_repository_tag(name))
