"""Change a pool's containers, in an order that strands no job."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from condorbox import memory, secret
from condorbox.console import Error, Progress, note, quietly, step
from condorbox.engine import Container
from condorbox.memory import GPUS_LABEL, OPTIONS_LABEL, POOL_LABEL, ROLE_LABEL
from condorbox.options import Options
from condorbox.plan import BUSYBOX, IMAGE_OF, NODE, RELAY, Plan
from condorbox.sources import archive

if TYPE_CHECKING:
    from condorbox.pool import Pool

PLAN_LABEL = "org.condorbox.plan"
START_SECONDS = 120
VACATE_SECONDS = 15
LONGEST_DRAIN = 540  # for a pool that sets DRAIN_SECONDS
# With this file, which a start removes, a worker takes no new job.
CLOSED = "/var/lib/htcondor/run/config.d/closed.conf"
# For a throw-away container. Not under /run/secrets, which Podman on Red Hat's systems covers with its own.
PASSWORD = "condorbox-secret/poolpasswd"


class Rollout:
    def __init__(self, pool: "Pool") -> None:
        self.pool, self.engine, self.name, self.label = pool, pool.engine, pool.name, pool.label

    def become(self, plans: Mapping[str, Plan], chosen: Options, *, new_secret: bool = False) -> None:
        """Replace just the containers that differ from these. The caller holds the lock."""
        ids = {each.image: image.id for each in plans.values() if (image := self.engine.image(each.image))}
        digests = {hostname: each.digest(ids[each.image]) for hostname, each in plans.items()}
        new_network = self.engine.is_internal(self.label) is not chosen.internal
        found = {self.pool.hostname(node): node for node in self.engine.containers(self.label)}
        anew = new_network or new_secret
        going = [name for name, node in found.items() if anew or not self._serves(node, digests.get(name))]
        coming = [name for name in plans if name in going or name not in found]
        if coming and (chosen.share or chosen.user or chosen.env or chosen.config or chosen.gpus or chosen.joined):
            self._rehearse({plans[name].role: plans[name] for name in coming if plans[name].role != RELAY})
        self._announce(going, coming, found)

        with step(f"Starting pool {self.name}") as progress:
            patience, gone = self._patience(), self._gone(found, going)
            keeps_secret = chosen.joined or (not new_secret and self._has_handed_out_tokens(chosen))
            memory.keep(self.engine, self.name, chosen)
            self._remove([found[name] for name in going], patience, progress)
            if new_network:
                for network in self.engine.networks(self.label):
                    self.engine.remove_network(network)
                self.engine.create_network(self.name, {POOL_LABEL: self.name}, internal=chosen.internal)
            staying = [name for name, node in found.items() if name not in going and node.labels[ROLE_LABEL] != RELAY]
            if not staying and not keeps_secret:
                self._issue_credentials(plans["head"])
            for name in plans:
                if name == "submit" and gone:  # the head is there, and no new worker has one of these names yet
                    self._wait_until_ready(f"{self.name}-head")
                    self.engine.execute(f"{self.name}-head", [NODE, "gone", *gone])
                if name not in coming:
                    continue
                progress(f"starting {name}")
                self._start(name, plans[name], {PLAN_LABEL: digests[name], OPTIONS_LABEL: chosen.dump()})
            for node in self.pool.nodes():
                progress(f"waiting for {node.name}")
                self._wait_until_ready(node.name)

    def down(self, *, delete: bool) -> bool:
        """Stop the pool, and say whether there was anything to remove."""
        with memory.alone(self.name):
            nodes, had = self.engine.containers(self.label), self.pool.options()
            delete = delete or bool(had.joined)
            if nodes and not delete:
                memory.keep(self.engine, self.name, had)  # it may be known only from these nodes
            self._remove(nodes, self._patience(), quietly)
            for network in self.engine.networks(self.label):
                self.engine.remove_network(network)
            volumes = [
                v for v in self.engine.volumes(self.label) if delete or (v.endswith("-credentials") and not had.listen)
            ]
            for volume in volumes:
                self.engine.remove_volume(volume)
        return bool(nodes or volumes)

    def _has_handed_out_tokens(self, chosen: Options) -> bool:
        """Whether clients and other machines may hold some that should go on working."""
        had, volumes = self.pool.options(), self.engine.volumes(self.label)
        whole = all(f"{self.name}-{role}-credentials" in volumes for role in IMAGE_OF)
        return bool(had.listen and whole) and had.variable("POOL_DOMAIN") == chosen.variable("POOL_DOMAIN")

    def _serves(self, node: Container, digest: str | None) -> bool:
        if node.state != "running" or not digest or node.labels.get(PLAN_LABEL) != digest:
            return False
        # A command that was interrupted may have closed it.
        is_worker = node.labels[ROLE_LABEL] == "worker"
        return not (is_worker and self.engine.execute(node.name, [BUSYBOX, "test", "-e", CLOSED]).status == 0)

    def _announce(self, going: Sequence[str], coming: Sequence[str], found: Mapping[str, Container]) -> None:
        moves = {
            "Replacing": [name for name in going if name in coming],
            "Removing": [name for name in going if name not in coming],
            "Adding": [name for name in coming if name not in going and found],
        }
        for verb, names in moves.items():
            if names:
                note(f"{verb} {', '.join(names)}")
        if any(found[name].labels[ROLE_LABEL] == "worker" for name in going):
            note("Jobs that do not end while their worker drains are handed back, and run again")

    def _rehearse(self, plans: Mapping[str, Plan]) -> None:
        """Have each role go through a start, so that a wrong option neither stops a node nor is remembered."""
        for role, each in plans.items():
            files = replace(each, files={**each.files, PASSWORD: secret.generate()}).archive()
            settings = {name: value for name, value in each.settings.items() if name != "ports"}
            settings["environment"] = settings["environment"] | {"POOL_PASSWORD_FILE": f"/{PASSWORD}"}
            devices: dict[str, Any] = {"shares": each.shares, "gpus": each.gpus, "online": each.is_invited}
            result = self.engine.run(each.image, ["check", role], files=files, **devices, **settings)
            if result.status not in (0, 127):  # an earlier release's runtime has no such command
                cause = result.output.strip().rpartition("\n")[2].removeprefix("condorbox: ")
                raise Error(f"nothing was changed, since the {role} node would not start: {cause}")

    def _patience(self) -> int | None:
        return LONGEST_DRAIN if self.pool.options().variable("DRAIN_SECONDS") else None

    def _remove(self, nodes: Sequence[Container], patience: int | None, progress: Progress) -> None:
        """Workers go first, so that they can hand their jobs back, and none takes the jobs of another."""
        close = [BUSYBOX, "sh", "-c", f"echo START = false >{CLOSED} && {BUSYBOX} killall -HUP condor_startd"]
        workers = [node for node in nodes if node.labels[ROLE_LABEL] == "worker" and node.state == "running"]
        for node in workers:
            self.engine.execute(node.name, close)
        if workers:
            self._vacate_parallel_jobs(list(map(self.pool.hostname, workers)))
        # One at a time: Docker 20.10 can deadlock when two containers leave a network together.
        order = (RELAY, "worker", "submit", "head")
        for node in sorted(nodes, key=lambda node: order.index(node.labels[ROLE_LABEL])):
            progress(f"stopping {self.pool.hostname(node)}")
            self.engine.remove_container(node.name, patience)

    def _vacate_parallel_jobs(self, hostnames: Sequence[str]) -> None:
        """All of a job's nodes at once. One that lost them one by one would end with an error, and not run again."""
        there = f'JobUniverse == 11 && JobStatus == 2 && regexp("@({"|".join(hostnames)})(,|$)", RemoteHosts)'
        deadline = time.monotonic() + VACATE_SECONDS
        while jobs := self.pool.ask("condor_q", "-allusers", "-constraint", there, "-af", "ClusterId"):
            if time.monotonic() > deadline:
                return  # a worker of theirs does not answer
            self.pool.ask("condor_vacate_job", *jobs)  # a parallel job's shadow ignores -fast
            time.sleep(1)

    def _gone(self, found: Mapping[str, Container], going: Sequence[str]) -> list[str]:
        """The workers that are to be removed, and those that someone else has removed. No job should wait for them."""
        had = {f"worker-{n + 1}" for n in range(self.pool.options().workers)} if found else set()
        return sorted({name for name in going if found[name].labels[ROLE_LABEL] == "worker"} | had.difference(found))

    def _volume(self, suffix: str) -> str:
        name = f"{self.name}-{suffix}"
        self.engine.create_volume(name, {POOL_LABEL: self.name})
        return name

    def _issue_credentials(self, head: Plan) -> None:
        """Give each role a volume with only its own credentials. The password itself is not kept."""
        files = archive({PASSWORD: secret.generate().encode()})
        variables = {"POOL_DOMAIN": head.settings["environment"].get("POOL_DOMAIN", "")}
        variables["POOL_PASSWORD_FILE"] = f"/{PASSWORD}"
        for role in IMAGE_OF:
            volumes = {self._volume(f"{role}-credentials"): "/credentials"}
            command = ["credentials", role, "/credentials"]
            result = self.engine.run(head.image, command, volumes=volumes, files=files, environment=variables)
            if result.status:
                raise Error(f"cannot make the {role}'s credentials: {result.output}")

    def _start(self, hostname: str, each: Plan, labels: Mapping[str, str]) -> None:
        credentials = f"{self.name}-{each.role}-credentials:/run/secrets/condor:ro"
        volumes = [] if each.role == RELAY or each.is_invited else [credentials]
        if each.role in ("head", "submit"):
            volumes.append(f"{self._volume(each.role)}:/var/lib/htcondor")
        self.engine.start(
            each.image,
            f"{self.name}-{hostname}",
            gpus=each.gpus,
            shares=each.shares,
            files=each.archive(),
            second_network="bridge" if each.role == RELAY else None,
            hostname=hostname,
            network=self.name,
            volumes=volumes,
            labels={POOL_LABEL: self.name, ROLE_LABEL: each.role, GPUS_LABEL: str(each.gpus), **labels},
            restart_policy={"Name": "unless-stopped"},
            **each.settings,
        )

    def _wait_until_ready(self, name: str) -> None:
        deadline, restarts = time.monotonic() + START_SECONDS, self.engine.restarts(name)
        while time.monotonic() < deadline:
            running = any(node.name == name and node.state == "running" for node in self.pool.nodes())
            if not running or self.engine.restarts(name) > restarts:
                raise Error(f"{name} stopped: {self.engine.logs(name).strip().rpartition(chr(10))[2]}")
            if self.engine.execute(name, [NODE, "ready"]).status == 0:
                return
            time.sleep(0.2)
        raise Error(f"{name} is not ready after {START_SECONDS} s. Run: condorbox doctor --name {self.name}")
