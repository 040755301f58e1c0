"""The one module that talks to Docker."""

import os
import posixpath
import shutil
import subprocess
import tarfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from io import BytesIO
from pathlib import Path
from typing import Any, cast

import docker
import docker.errors
import docker.models.containers
import docker.types
import docker.utils
import requests

from condorbox.console import Error, Progress
from condorbox.options import Share

_MACHINES = {"x86_64": "amd64", "aarch64": "arm64"}


@dataclass(frozen=True)
class Image:
    id: str
    platform: str
    size: int
    digest: str
    labels: Mapping[str, str]
    has_triggers: bool


@dataclass(frozen=True)
class Container:
    name: str
    state: str
    image: str
    labels: Mapping[str, str]
    created: int = 0


@dataclass(frozen=True)
class Machine:
    cpus: int
    memory: int  # MiB


@dataclass(frozen=True)
class Result:
    status: int
    output: str


@contextmanager
def explained() -> Iterator[None]:
    """Turn whatever the SDK raises into one line."""
    try:
        yield
    except docker.errors.APIError as error:
        raise Error(f"Docker refused: {error.explanation or error}") from None
    except (docker.errors.DockerException, requests.RequestException) as error:
        raise Error(f"lost the Docker engine: {error}") from None


def _follow(events: Iterable[Mapping[str, Any]], progress: Progress, failure: str) -> Mapping[str, Any]:
    """Show a stream, which is also where errors arrive. Return what it says of its result."""
    result: Mapping[str, Any] = {}
    last = ""
    for event in events:
        if "error" in event:
            raise Error(f"{failure}: {last} {event['error'][-300:]}")
        text = event.get("stream", "").replace("\033[91m", "").replace("\033[0m", "").strip()
        if text and not text.startswith(("Removing intermediate", "--->")):
            last = text.splitlines()[-1]
            progress(last)
        progress(" ".join(event.get(key, "") for key in ("id", "status", "progress")))
        result = event.get("aux", result)
    return result


class Engine:
    def __init__(self) -> None:
        # The SDK knows DOCKER_HOST but not the current context, which Docker Desktop and Colima rely on.
        try:
            context = None if os.environ.get("DOCKER_HOST") else docker.ContextAPI.get_current_context()
            self._client = (
                docker.DockerClient(context.Host, tls=context.TLSConfig or False, timeout=600)
                if context
                else docker.from_env(timeout=600)
            )
            facts = self._client.info()
        except (docker.errors.DockerException, requests.RequestException) as error:
            denied = "PermissionError" in str(error)
            fix = "Join the docker group" if denied else "Start Docker, or set DOCKER_HOST"
            raise Error(f"cannot reach a Docker engine. {fix}") from None
        self._api = self._client.api
        self.platform = f"linux/{_MACHINES.get(facts['Architecture'], facts['Architecture'])}"
        self.machine = Machine(facts["NCPU"], facts["MemTotal"] // 1024**2)

    def image(self, name: str) -> Image | None:
        try:
            found = self._client.images.get(name).attrs
        except docker.errors.NotFound:
            return None
        config = found.get("Config") or {}
        return Image(
            id=found["Id"],
            platform=f"{found['Os']}/{found['Architecture']}",
            size=found["Size"],
            digest=next(iter(found.get("RepoDigests") or ()), "").partition("@")[2],
            labels=config.get("Labels") or {},
            has_triggers=bool(config.get("OnBuild")),
        )

    def pull(self, name: str, platform: str | None, progress: Progress) -> None:
        try:
            events = self._api.pull(name, platform=platform, stream=True, decode=True)
            _follow(events, progress, f"cannot pull {name}")
        except docker.errors.APIError as error:
            raise Error(f"cannot pull {name}: {error.explanation}. Check the name, or `docker login`") from None

    def push(self, name: str, progress: Progress) -> str:
        """Push with the user's own credentials, and return the digest."""
        events = self._api.push(name, stream=True, decode=True)
        _follow(events, progress, f"cannot push {name} (is `docker login` needed?)")
        repository = docker.utils.parse_repository_tag(name)[0]
        digests: list[str] = self._client.images.get(name).attrs["RepoDigests"]
        # Docker Hub's own name is left off in these.
        return next(digest for at, _, digest in (d.partition("@") for d in digests) if repository.endswith(at))

    def build(self, context: bytes, platform: str, progress: Progress, *, cache: bool = True) -> str:
        """Build with no tag, and return the image's id. Its steps get the user's proxies, but do not keep them."""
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

    def configure(self, image: str, instructions: Sequence[str]) -> str:
        """Apply metadata instructions in one commit. As build steps, each would scan the whole image."""
        config = {"Env": self._client.images.get(image).attrs["Config"]["Env"]}
        changes = []
        for line in instructions:
            if line.startswith("STOPSIGNAL "):  # the one that a commit does not take as an instruction
                config["StopSignal"] = line.split()[1]
            else:
                changes.append(line)
        # The SDK would add the proxies of ~/.docker/config.json, passwords included, and the commit would keep them.
        container = self._api.create_container(image, entrypoint=["unused"], use_config_proxy=False)
        try:
            made = self._api.commit(container, changes="\n".join(changes), conf=config)
        finally:
            self._api.remove_container(container, v=True)
        return str(made["Id"])

    def labelled(self, label: str) -> str | None:
        """The oldest image with this label: any others were built on top of it."""
        found = self._api.images(all=True, filters={"label": label})
        return min(found, key=lambda image: image["Created"])["Id"] if found else None

    def import_root(self, archive: Path, name: str, platform: str) -> None:
        repository, tag = docker.utils.parse_repository_tag(name)
        # The SDK's own import cannot name a platform.
        query = {"fromSrc": "-", "repo": repository, "tag": tag, "platform": platform}
        with archive.open("rb") as file:
            url = f"{self._api.base_url}/v{self._api.api_version}/images/create"
            reply = self._api.post(url, params=query, data=file)
        if not reply.ok or '"error"' in reply.text:
            raise Error(f"cannot import {name}: {reply.text}")

    def tag(self, image: str, name: str) -> None:
        self._api.tag(image, *docker.utils.parse_repository_tag(name))

    def _create(
        self, image: str, files: bytes | None, *, gpus: bool = False, shares: Sequence[Share] = (), **options: Any
    ) -> docker.models.containers.Container:
        devices = [docker.types.DeviceRequest(count=-1, capabilities=[["gpu"]])] if gpus else []
        # Unlike a volume option, a mount takes any path, and makes no folder where one is missing.
        mounts = [docker.types.Mount(s.target, s.source, type="bind", read_only=s.read_only) for s in shares]
        container = self._client.containers.create(image, device_requests=devices, **{"mounts": mounts, **options})
        try:
            if files:
                container.put_archive("/", files)
        except BaseException:
            container.remove(v=True, force=True)
            raise
        return container

    def run(
        self,
        image: str,
        command: Sequence[str],
        *,
        volumes: Mapping[str, str] | None = None,
        files: bytes | None = None,
        **options: Any,
    ) -> Result:
        """Run a command to its end with no network. `files` is a tar file, unpacked at / beforehand."""
        binds = [f"{volume}:{path}" for volume, path in (volumes or {}).items()]
        container = self._create(image, files, command=list(command), network_mode="none", volumes=binds, **options)
        try:
            container.start()
            return Result(container.wait()["StatusCode"], container.logs().decode(errors="replace"))
        finally:
            container.remove(v=True, force=True)

    def start(
        self,
        image: str,
        name: str,
        *,
        gpus: bool = False,
        files: bytes | None = None,
        second_network: str | None = None,
        **options: Any,
    ) -> None:
        container = self._create(image, files, name=name, detach=True, gpus=gpus, **options)
        if second_network:
            self._api.connect_container_to_network(name, second_network)
        container.start()

    def containers(self, label: str) -> list[Container]:
        listed = self._api.containers(all=True, filters={"label": label})
        found = (Container(c["Names"][0][1:], c["State"], c["ImageID"], c["Labels"], c["Created"]) for c in listed)
        return sorted(found, key=lambda container: (len(container.name), container.name))

    def restarts(self, container: str) -> int:
        return int(self._api.inspect_container(container)["RestartCount"])

    def execute(self, container: str, command: Sequence[str]) -> Result:
        try:
            status, output = self._client.containers.get(container).exec_run(list(command))
        except docker.errors.APIError as error:
            if error.status_code != HTTPStatus.CONFLICT:
                raise
            return Result(1, str(error.explanation))  # it has just stopped, or is restarting
        return Result(status or 0, cast(bytes, output).decode(errors="replace"))

    def attach(self, container: str, command: Sequence[str], *, terminal: bool) -> int:
        """Run a command on the user's own terminal, which takes the docker command."""
        if not shutil.which("docker"):
            raise Error("a shell needs the docker command. Install it, or put it on the PATH")
        return subprocess.call(["docker", "exec", "-it" if terminal else "-i", container, *command])

    def logs(self, container: str) -> str:
        return self._client.containers.get(container).logs(tail=50).decode(errors="replace")

    def log_lines(self, container: str, *, follow: bool) -> Iterator[tuple[str, str]]:
        """Each with its time, in a form that sorts."""
        for entry in self._client.containers.get(container).logs(stream=True, follow=follow, timestamps=True):
            time, _, line = entry.decode(errors="replace").partition(" ")
            yield time, line.rstrip("\n")

    def remove_container(self, name: str, patience: int | None = None) -> None:
        """`patience` is the seconds that it has to stop, if not the engine's 10."""
        self._api.stop(name, patience)
        self._api.remove_container(name, v=True)

    def networks(self, label: str) -> list[str]:
        return [network["Name"] for network in self._api.networks(filters={"label": label})]

    def is_internal(self, label: str) -> bool | None:
        """Of the network with this label. None if there is none."""
        return next((bool(network["Internal"]) for network in self._api.networks(filters={"label": label})), None)

    def create_network(self, name: str, labels: dict[str, str], *, internal: bool) -> None:
        self._api.create_network(name, labels=labels, internal=internal, check_duplicate=True)

    def remove_network(self, name: str) -> None:
        self._api.remove_network(name)

    def volumes(self, label: str) -> list[str]:
        return list(self.volume_labels(label))

    def volume_labels(self, label: str) -> dict[str, Mapping[str, str]]:
        return {each["Name"]: each["Labels"] for each in self._api.volumes(filters={"label": label})["Volumes"] or ()}

    def create_volume(self, name: str, labels: dict[str, str]) -> None:
        self._api.create_volume(name, labels=labels)

    def remove_volume(self, name: str) -> None:
        self._api.remove_volume(name)

    def read_paths(self, image: str, paths: Sequence[str], platform: str) -> dict[str, tuple[str, bytes]]:
        """For those that the image has: where each leads, and a file's content. The container is never started."""
        container = self._api.create_container(image, entrypoint=["unused"], platform=platform, use_config_proxy=False)
        url = f"{self._api.base_url}/v{self._api.api_version}/containers/{container['Id']}/archive"

        def facts(path: str) -> Any:
            # The SDK's own call would also fetch all of a folder.
            reply = self._api.head(url, params={"path": path})
            if reply.status_code == HTTPStatus.NOT_FOUND:
                return None
            reply.raise_for_status()
            return docker.utils.decode_json_header(reply.headers["X-Docker-Container-Path-Stat"])

        found = {}
        try:
            for path in paths:
                real, stat = path, facts(path)
                if stat and stat.get("linkTarget"):
                    real = posixpath.normpath(posixpath.join(posixpath.dirname(path), stat["linkTarget"]))
                    stat = facts(real)
                if stat and not stat["mode"] >> 24:  # in Go's mode bits, a plain file
                    packed = BytesIO(b"".join(self._api.get_archive(container, real)[0]))
                    with tarfile.open(fileobj=packed) as tar:
                        found[path] = real, cast(BytesIO, tar.extractfile(tar.getmembers()[0])).read()
                elif stat:
                    found[path] = real, b""
        finally:
            self._api.remove_container(container, v=True)
        return found
