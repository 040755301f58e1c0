"""A pool on this machine's Docker. Its state is the engine's: everything carries the pool's label."""

import time
from collections.abc import Mapping, Sequence

from condorbox import secret
from condorbox.console import Error, step
from condorbox.engine import Container, Engine, Result
from condorbox.sources import archive

NODE = "/opt/htcondor/bin/condorbox-node"
POOL_LABEL, ROLE_LABEL = "org.condorbox.pool", "org.condorbox.role"
IMAGE_OF = {"head": "head", "submit": "submit", "worker": "worker-gpu"}
START_SECONDS = 120


class Pool:
    def __init__(self, engine: Engine, name: str) -> None:
        self.engine, self.name = engine, name
        self.label = f"{POOL_LABEL}={name}"

    def nodes(self) -> list[Container]:
        if not (found := self.engine.containers(self.label)):
            raise Error(f"no pool named {self.name} is up. Start one with: condorbox up --name {self.name}")
        return found

    def up(self, images: Mapping[str, str], workers: int, *, internal: bool = False, gpus: bool = False) -> None:
        """Bring the pool to this size and these images, and wait until it can run a job."""
        wanted = {"head": "head", "submit": "submit"} | {f"worker-{n + 1}": "worker" for n in range(workers)}
        ids = {role: image.id for role in IMAGE_OF if (image := self.engine.image(images[IMAGE_OF[role]]))}
        with step(f"Starting pool {self.name}") as progress:
            if not self.engine.networks(self.label):
                self.engine.create_network(self.name, {POOL_LABEL: self.name}, internal=internal)
            for node in self.engine.containers(self.label):
                role = wanted.get(self._hostname(node))
                wrong_gpus = role == "worker" and node.labels.get("org.condorbox.gpus") != str(gpus)
                if not role or node.state != "running" or node.image != ids[role] or wrong_gpus:
                    self.engine.remove_container(node.name)
            running = {self._hostname(node) for node in self.engine.containers(self.label)}
            if not running:
                self._issue_credentials(images["head"])
            for hostname, role in wanted.items():
                if hostname not in running:
                    progress(f"starting {hostname}")
                    self._start(images[IMAGE_OF[role]], hostname, role, gpus and role == "worker")
            for node in self.nodes():
                progress(f"waiting for {node.name}")
                self._wait_until_ready(node.name)

    def down(self, *, delete: bool) -> bool:
        """Stop the pool, and say whether there was anything to remove."""
        nodes = self.engine.containers(self.label)
        # Workers go first, so that they can hand their jobs back.
        # One at a time: Docker 20.10 can deadlock when two containers leave a network together.
        for role in ("worker", "submit", "head"):
            for node in nodes:
                if node.labels[ROLE_LABEL] == role:
                    self.engine.remove_container(node.name)
        for network in self.engine.networks(self.label):
            self.engine.remove_network(network)
        volumes = [v for v in self.engine.volumes(self.label) if delete or v.endswith("-credentials")]
        for volume in volumes:
            self.engine.remove_volume(volume)
        return bool(nodes or volumes)

    @property
    def submit_node(self) -> str:
        if not any(node.labels[ROLE_LABEL] == "submit" and node.state == "running" for node in self.nodes()):
            raise Error(f"the submit node of {self.name} is not running. Run: condorbox up --name {self.name}")
        return f"{self.name}-submit"

    def as_user(self, command: Sequence[str]) -> Result:
        return self.engine.execute(self.submit_node, [NODE, "shell", *command])

    def shell(self, command: Sequence[str], *, terminal: bool) -> int:
        """Like `as_user`, on the caller's own input and output. With no command, a login shell."""
        return self.engine.attach(self.submit_node, [NODE, "shell", *command], terminal=terminal)

    def slots(self) -> str:
        return self.as_user(["condor_status"]).output.strip()

    def jobs(self) -> str:
        return self.as_user(["condor_q", "-allusers"]).output.strip()

    def _hostname(self, node: Container) -> str:
        return node.name.removeprefix(f"{self.name}-")

    def _volume(self, suffix: str) -> str:
        name = f"{self.name}-{suffix}"
        self.engine.create_volume(name, {POOL_LABEL: self.name})
        return name

    def _issue_credentials(self, image: str) -> None:
        """Give each role a volume with only its own credentials. The password itself is not kept."""
        files = archive({"run/secrets/poolpasswd": secret.generate().encode()})
        for role in IMAGE_OF:
            volumes = {self._volume(f"{role}-credentials"): "/credentials"}
            result = self.engine.run(image, ["credentials", role, "/credentials"], volumes=volumes, files=files)
            if result.status:
                raise Error(f"cannot make the {role}'s credentials: {result.output}")

    def _start(self, image: str, hostname: str, role: str, gpus: bool) -> None:
        volumes = [f"{self.name}-{role}-credentials:/run/secrets/condor:ro"]
        if role != "worker":
            volumes.append(f"{self._volume(role)}:/var/lib/htcondor")
        self.engine.start(
            image,
            f"{self.name}-{hostname}",
            gpus=gpus,
            hostname=hostname,
            network=self.name,
            environment={"CONDOR_HOST": f"{self.name}-head"},
            volumes=volumes,
            labels={POOL_LABEL: self.name, ROLE_LABEL: role, "org.condorbox.gpus": str(gpus)},
            shm_size="1g",  # MPI ranks on one worker talk through it, and Docker's default is 64 MB
        )

    def _wait_until_ready(self, name: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            if not any(node.name == name and node.state == "running" for node in self.nodes()):
                raise Error(f"{name} stopped: {self.engine.logs(name).strip().rpartition(chr(10))[2]}")
            if self.engine.execute(name, [NODE, "ready"]).status == 0:
                return
            time.sleep(0.2)
        raise Error(f"{name} is not ready after {START_SECONDS} s. Run: condorbox doctor --name {self.name}")
