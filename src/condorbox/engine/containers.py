"""Run containers, and keep their networks and volumes."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, cast

import docker.errors
import docker.models.containers
import docker.types
import docker.utils
import docker.utils.config
import docker.utils.proxy

from condorbox.engine.archives import only_file
from condorbox.engine.connection import Connection
from condorbox.rules.messages import Problem

CDI_GPUS = "nvidia.com/gpu=all"
ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@dataclass(frozen=True)
class Container:
    name: str
    state: str
    image: str
    labels: Mapping[str, str]
    created: int
    command: str


@dataclass(frozen=True)
class Bind:
    """A folder of the host, mounted in a container."""

    source: str
    target: str
    read_only: bool


@dataclass(frozen=True)
class Result:
    status: int
    output: str


class Closed(Problem):
    """The engine may not reach a folder of the host."""

    def __init__(self, folder: str) -> None:
        super().__init__(f"the engine may not reach {folder}. Check the modes of the folders above it")
        self.folder = folder


class Containers(Connection):
    @property
    def remaps_users(self) -> bool:
        return "name=userns" in (self._facts.get("SecurityOptions") or ())

    def _gpus(self) -> docker.types.DeviceRequest:
        """As a CDI device, which is Podman's only way, or else as `docker run --gpus all` asks for them."""
        if self.is_podman or any(each["ID"] == CDI_GPUS for each in self._facts.get("DiscoveredDevices") or ()):
            return docker.types.DeviceRequest(driver="cdi", device_ids=[CDI_GPUS])
        return docker.types.DeviceRequest(count=-1, capabilities=[["gpu"]])

    def writable_cgroup(self) -> dict[str, Any]:
        """The settings that let root in a container write to its own cgroup and no other, if this engine has them.

        Docker refuses them in a user namespace. Rootless Podman would give the cgroup to the caller, and so to jobs.
        """
        is_mapped = self.is_rootless or self.remaps_users
        is_recent = self.is_podman or docker.utils.version_gte(self._api.api_version, "1.48")  # Docker 28
        if self._facts.get("CgroupVersion") != "2" or is_mapped or not is_recent:
            return {}
        option = "unmask=/sys/fs/cgroup" if self.is_podman else "writable-cgroups=true"
        return {"security_opt": [option], "cgroupns": "private"}

    def proxies(self) -> dict[str, str]:
        """The variables that the docker command gives every container, from the `proxies` of its config."""
        by_engine = docker.utils.config.load_general_config().get("proxies", {})
        chosen = by_engine.get(self._address["base_url"], by_engine.get("default", {}))
        return cast(dict[str, str], docker.utils.proxy.ProxyConfig.from_dict(chosen).get_environment())

    def _create(
        self, image: str, files: bytes | None, *, gpus: bool = False, shares: Sequence[Bind] = (), **options: Any
    ) -> docker.models.containers.Container:
        # Unlike a volume option, a mount takes any path, and makes no folder where one is missing.
        mounts = [docker.types.Mount(s.target, s.source, type="bind", read_only=s.read_only) for s in shares]
        ours: dict[str, Any] = {"mounts": mounts, "device_requests": [self._gpus()] if gpus else []}
        # A proxy's password is the caller's own, unless they have named its variable.
        harmless = {name: value for name, value in self.proxies().items() if "@" not in value}
        options |= {"environment": harmless | options.get("environment", {}), "use_config_proxy": False}
        if shares or gpus:
            # SELinux would refuse both, unless we relabelled the user's files.
            options["security_opt"] = [*options.get("security_opt", ()), "label=disable"]
        try:
            container = self._client.containers.create(image, **ours | options)
        except docker.errors.APIError as error:
            for share in shares:
                if f"{share.source}: permission denied" in str(error.explanation):
                    raise Closed(share.source) from None
            raise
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
        online: bool = False,
        **options: Any,
    ) -> Result:
        """Run a command to its end, by default with no network. `files` is a tar file, unpacked at / beforehand."""
        binds = [f"{volume}:{path}" for volume, path in (volumes or {}).items()]
        network = "bridge" if online else "none"
        container = self._create(image, files, command=list(command), network_mode=network, volumes=binds, **options)
        try:
            container.start()
            return Result(container.wait()["StatusCode"], container.logs().decode(errors="replace"))
        finally:
            container.remove(v=True, force=True)

    def start(self, image: str, files: bytes | None, name: str, second_network: str | None, **options: Any) -> None:
        container = self._create(image, files, name=name, detach=True, **options)
        if second_network:
            self._api.connect_container_to_network(name, second_network)
        container.start()

    def _listed(self, **filters: str) -> list[Container]:
        found = (
            Container(c["Names"][0][1:], c["State"], c["ImageID"], c["Labels"], c["Created"], c["Command"])
            for c in self._api.containers(all=True, filters=filters)
        )
        return sorted(found, key=lambda container: (len(container.name), container.name))

    def containers(self, label: str) -> list[Container]:
        return self._listed(label=label)

    def using(self, volume: str) -> list[Container]:
        return self._listed(volume=volume)

    def variables(self, container: str) -> dict[str, str]:
        entries = self._api.inspect_container(container)["Config"]["Env"] or ()
        return {name: value for name, _, value in (entry.partition("=") for entry in entries)}

    def read(self, container: str, path: str) -> str | None:
        """A file's text, if it is there. The container need not run."""
        try:
            return only_file(self._api.get_archive(container, path)[0]).decode()
        except docker.errors.NotFound:
            return None

    def write(self, container: str, files: bytes, folder: str = "/") -> None:
        """Unpack a tar file there."""
        self._api.put_archive(container, folder, files)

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

    def attach(
        self, container: str, command: Sequence[str], *, terminal: bool, on_signal: Callable[[int], bool] | None = None
    ) -> int:
        """Run a command on the user's own terminal, which takes the engine's own command.

        An engine passes no signal on. `on_signal` is to do that, and returns whether it found the command.
        """
        programs = ("podman", "docker") if self.is_podman else ("docker",)
        if not (program := next(filter(shutil.which, programs), None)):
            raise Problem(f"a shell needs the {programs[0]} command. Install it, or put it on the PATH")
        url = self._address["base_url"]
        where = {"CONTAINER_HOST" if program == "podman" else "DOCKER_HOST": url} if url.startswith("unix:") else {}
        words = [program, "exec", "-it" if terminal else "-i", container, *command]
        if not on_signal:
            return subprocess.call(words, env=os.environ | where)
        # In a session of its own, the engine's command outlives Ctrl-C, and passes on the last output and the status.
        with subprocess.Popen(words, env=os.environ | where, start_new_session=True) as client:

            def pass_on(number: int, _: object) -> None:
                if not on_signal(number):
                    client.kill()
                    raise SystemExit(128 + number)

            heeded = (each for each in ENDING_SIGNALS if signal.getsignal(each) != signal.SIG_IGN)
            before = {number: signal.signal(number, pass_on) for number in heeded}
            try:
                return client.wait()
            finally:
                for number, handler in before.items():
                    signal.signal(number, handler)

    def logs(self, container: str) -> str:
        return self._client.containers.get(container).logs(tail=50).decode(errors="replace")

    def log_lines(self, container: str, *, follow: bool) -> Iterator[tuple[str, str]]:
        """Each with its time, in a form that sorts."""
        for entry in self._client.containers.get(container).logs(stream=True, follow=follow, timestamps=True):
            time, _, line = entry.decode(errors="replace").partition(" ")
            yield time, line.rstrip("\n")

    def remove_container(self, name: str, patience: int | None = None, *, keep_volumes: bool = False) -> None:
        """`patience` is the seconds that it has to stop, if not the engine's 10. A volume with a name always stays."""
        self._api.stop(name, patience)
        self._api.remove_container(name, v=not keep_volumes)

    def rename(self, container: str, name: str) -> None:
        self._api.rename(container, name)

    def never_restart(self, container: str) -> None:
        self._api.update_container(container, restart_policy=cast(Any, {"Name": "no"}))

    def networks(self, label: str) -> list[str]:
        return [network["Name"] for network in self._api.networks(filters={"label": label})]

    def is_internal(self, label: str) -> bool | None:
        """Of the network with this label. None if there is none."""
        return next((bool(network["Internal"]) for network in self._api.networks(filters={"label": label})), None)

    def has_only_ipv6(self, label: str) -> bool:
        """Of the network with this label. We go by its subnets, since Podman's EnableIPv4 is always false."""
        networks = self._api.networks(filters={"label": label})
        return {":" in each["Subnet"] for network in networks for each in network["IPAM"]["Config"] or ()} == {True}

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
