"""Find the engine, learn what kind it is, and explain its errors."""

import hashlib
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import docker
import docker.credentials.errors
import docker.errors
import docker.utils
import requests

from condorbox.rules.messages import Problem

_MACHINES = {"x86_64": "amd64", "aarch64": "arm64"}
_FAILURES = (docker.errors.DockerException, requests.RequestException)
# Docker's, rootless Docker's, rootless Podman's and root's Podman's.
SOCKETS = (
    "/var/run/docker.sock",
    "$XDG_RUNTIME_DIR/docker.sock",
    "$XDG_RUNTIME_DIR/podman/podman.sock",
    "/run/podman/podman.sock",
)
# The error that follows says the same.
warnings.filterwarnings("ignore", module="docker.credentials.store")


@dataclass(frozen=True)
class Machine:
    cpus: int
    memory: int  # MiB
    name: str  # usable as part of a host name
    is_this_one: bool


def _first_cause(error: BaseException) -> BaseException:
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return error


@contextmanager
def explained() -> Iterator[None]:
    """Turn whatever the SDK raises into one line."""
    try:
        yield
    except docker.errors.APIError as error:
        raise Problem(f"Docker or Podman refused: {error.explanation or error}") from None
    except (docker.credentials.errors.StoreError, *_FAILURES) as error:
        if helper := re.search("docker-credential-.*", str(error).removesuffix("')")):
            raise Problem(f"{helper[0]}. Fix that helper, or take it out of Docker's config.json") from None
        raise Problem(f"lost the connection to Docker or Podman: {_first_cause(error)}") from None


def _refuse_ssh(setting: str, url: str) -> None:
    if url.startswith("ssh:"):
        raise Problem(
            f"{setting} leads by ssh to another machine, where a pool would not have your folders. "
            "Run condorbox there, and use its pool from here with: condorbox login URL"
        )


def address() -> dict[str, Any]:
    """Where the docker command would look, or else the podman command, in the words of Docker's SDK."""
    if sys.platform == "win32":
        raise Problem("on Windows, run this command in WSL2. For a pool on another machine: condorbox login URL")
    if url := os.environ.get("DOCKER_HOST"):
        _refuse_ssh("DOCKER_HOST", url)
        return dict(docker.utils.kwargs_from_env())
    if not (context := docker.ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))):
        raise Problem("the current Docker context does not exist. Choose one with: docker context use")
    if context.name != "default":
        _refuse_ssh(f"Docker's context {context.name}", context.Host or "")
        return {"base_url": context.Host, "tls": context.TLSConfig or False}
    if podman := os.environ.get("CONTAINER_HOST"):
        _refuse_ssh("CONTAINER_HOST", podman)
        return {"base_url": podman}
    # Podman's docker package makes the first a link to root's socket, which is of no use to anyone else.
    present = [path for path in map(os.path.expandvars, SOCKETS) if os.path.exists(path)]
    usable = [path for path in present if os.access(path, os.W_OK)] or present
    return {"base_url": f"unix://{usable[0]}" if usable else context.Host}


class _KeepingIds(docker.APIClient):
    """For rootless Podman, where the caller's files would otherwise be root's. The SDK refuses to pass this on.

    It is for every container that we run, since it also decides who owns the files of a volume.
    """

    def create_container_from_config(self, config: Any, *arguments: Any, **options: Any) -> Any:
        if config["HostConfig"]:
            config["HostConfig"]["UsernsMode"] = "keep-id"
            config["User"] = config["User"] or "0:0"
        return super().create_container_from_config(config, *arguments, **options)  # type: ignore[no-untyped-call]


class Connection:
    def __init__(self) -> None:
        self._address: dict[str, Any] = {"base_url": "DOCKER_HOST"}
        try:
            self._address = address()
            self._client = docker.DockerClient(timeout=600, **self._address)
            self._facts, version = self._client.info(), self._client.version()
        except _FAILURES as error:
            cause = _first_cause(error)
            fix = "Start Docker, or Podman's socket (systemctl --user start podman.socket), or set DOCKER_HOST"
            fix = "Join the docker group" if isinstance(cause, PermissionError) else fix
            reason = getattr(cause, "strerror", None) or cause
            raise Problem(f"cannot reach a Docker engine at {self._address['base_url']}: {reason}. {fix}") from None
        self.is_podman = any("Podman" in part["Name"] for part in version.get("Components") or ())
        self.is_rootless = "name=rootless" in (self._facts.get("SecurityOptions") or ())
        if self.is_podman and self.is_rootless:
            self._client.api = _KeepingIds(timeout=600, **self._address)
        self._api = self._client.api
        self.platform = f"linux/{_MACHINES.get(self._facts['Architecture'], self._facts['Architecture'])}"
        name = re.sub("[^a-z0-9]+", "-", self._facts["Name"].lower().partition(".")[0])[:20].strip("-")
        is_local = self._address["base_url"].startswith("unix:")
        self.machine = Machine(self._facts["NCPU"], self._facts["MemTotal"] // 1024**2, name or "guest", is_local)
        # The same by whichever address it is reached. Podman makes up a new ID for each answer.
        place = f"{self._facts['Name']} {self._facts['DockerRootDir']}"
        self.identity = hashlib.sha256(place.encode()).hexdigest()[:12]

    def _request(self, method: str, path: str, **options: Any) -> requests.Response:
        """For what the API offers and the SDK does not."""
        reply = self._api.request(method, f"{self._api.base_url}/v{self._api.api_version}/{path}", **options)
        try:
            reply.raise_for_status()
        except requests.HTTPError as error:
            docker.errors.create_api_error_from_http_exception(error)
        return reply
