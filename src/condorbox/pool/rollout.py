"""Change a pool's containers, in an order that strands no job."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from condorbox.console import note, step
from condorbox.engine import Container
from condorbox.engine.archives import archive
from condorbox.pool import lock, mounts, plan, saved_options
from condorbox.pool.options import Options
from condorbox.pool.plan import HELPER_LABEL, IMAGE_OF, OPTIONS_LABEL, PLAN_LABEL, POOL_LABEL, RELAY, ROLE_LABEL, Plan
from condorbox.pool.pool import Pool
from condorbox.rules.layout import BUSYBOX, HOMES, NODE, STATE
from condorbox.rules.messages import PREFIX, Problem, Progress, quietly
from condorbox.rules.private import new_password

START_SECONDS = 120  # for its daemons
PREPARING_SECONDS = 6 * 3600  # before those, in which a node may move homes, or close a large base's files
VACATE_SECONDS = 15
LONGEST_DRAIN = 540  # for a pool that sets DRAIN_SECONDS
# With this file, which a start removes, a worker takes no new job.
CLOSED = f"{STATE}/run/config.d/closed.conf"
# For a throw-away container. Not under /run/secrets, which Podman on Red Hat's systems covers with its own.
PASSWORD = "condorbox-secret/poolpasswd"
# An empty volume of this name says that the roles' credentials may not be from one password.
UNFINISHED = "unfinished-credentials"


class Rollout:
    def __init__(self, pool: Pool) -> None:
        self.pool, self.engine, self.name, self.label = pool, pool.engine, pool.name, pool.label

    def become(self, plans: Mapping[str, Plan], before: Options, chosen: Options, *, new_secret: bool = False) -> None:
        """Replace just the containers that differ from these. The caller holds the lock, and has whole options."""
        self._clear_helpers()
        ids = {each.image: image.id for each in plans.values() if (image := self.engine.image(each.image))}
        digests = {hostname: each.digest(ids[each.image]) for hostname, each in plans.items()}
        new_network = self.engine.is_internal(self.label) is not chosen.internal
        found = {self.pool.hostname(node): node for node in self.engine.containers(self.label)}
        kept = {} if new_network or new_secret else plans
        going = [
            name for name, node in found.items() if not (name in kept and self._serves(node, kept[name], digests[name]))
        ]
        coming = [name for name in plans if name in going or name not in found]
        if coming and (chosen.share or chosen.user or chosen.env or chosen.config or chosen.gpus or chosen.joined):
            self._rehearse({plans[name].role: plans[name] for name in coming if plans[name].role != RELAY})
        self._announce(going, coming, found)

        with step(f"Starting pool {self.name}") as progress:
            gone = self._gone(found, going)
            keeps_secret = chosen.joined or (not new_secret and self._has_handed_out_tokens(before, chosen))
            saved_options.save(self.engine, self.name, chosen)
            self._remove([found[name] for name in going], before, progress)
            if new_network:
                for network in self.engine.networks(self.label):
                    self.engine.remove_network(network)
                self.engine.create_network(self.name, {POOL_LABEL: self.name}, internal=chosen.internal)
            staying = [name for name, node in found.items() if name not in going and node.labels[ROLE_LABEL] != RELAY]
            for name in staying:
                if plans[name].role == "worker":
                    self._share_memory(found[name].name, chosen)
            if not staying and not keeps_secret:
                self._issue_credentials(plans["head"])
            for name in plans:
                if name == "submit" and gone:  # the head is there, and no new worker has one of these names yet
                    self._wait_until_ready(f"{self.name}-head", progress)
                    self.engine.execute(f"{self.name}-head", [NODE, "gone", *gone])
                if name in coming:
                    progress(f"starting {name}")
                    self._start(name, plans[name], chosen, digests[name])
            for node in self.pool.nodes():
                progress(f"waiting for {node.name}")
                self._wait_until_ready(node.name, progress)

    def down(self, *, delete: bool) -> bool:
        """Stop the pool, and say whether there was anything to remove."""
        with lock.held(self.name):
            self._clear_helpers()
            nodes, had = (
                self.engine.containers(self.label),
                saved_options.load_whole(self.engine, self.name) or Options(),
            )
            delete = delete or bool(had.joined)
            if nodes and not delete:
                saved_options.save(self.engine, self.name, had)  # it may be known only from these nodes
            self._remove(nodes, had, quietly, delete=delete)
            for network in self.engine.networks(self.label):
                self.engine.remove_network(network)
            volumes = self.engine.volumes(self.label)
            if not delete:  # the next `up` makes new credentials, unless others may hold tokens
                volumes = [volume for volume in volumes if volume.endswith("-credentials") and not had.has_listened]
            for volume in volumes:
                self.engine.remove_volume(volume)
        return bool(nodes or volumes)

    def _clear_helpers(self) -> None:
        """Remove the helpers that a killed command left. One may hold the password, and each keeps volumes in use."""
        # The last release gave them no label, so those are known by their volume and their command.
        using = (self.engine.using(f"{self.name}-{role}-credentials") for role in IMAGE_OF)
        unlabelled = [each for found in using for each in found if "condorbox-node credentials " in each.command]
        for name in {each.name for each in (*self.engine.containers(f"{HELPER_LABEL}={self.name}"), *unlabelled)}:
            self.engine.remove_container(name, patience=0)

    def _has_handed_out_tokens(self, before: Options, chosen: Options) -> bool:
        """Whether clients or other machines may hold tokens that should go on working."""
        volumes = {name.removeprefix(f"{self.name}-") for name in self.engine.volumes(self.label)}
        whole = UNFINISHED not in volumes and all(f"{role}-credentials" in volumes for role in IMAGE_OF)
        return before.has_listened and whole and before.variable("POOL_DOMAIN") == chosen.variable("POOL_DOMAIN")

    def _serves(self, node: Container, wanted: Plan, digest: str) -> bool:
        if node.state != "running" or node.labels.get(PLAN_LABEL) != digest:
            return False
        if not wanted.variables.items() <= self.engine.variables(node.name).items():
            return False
        for folder in mounts.outdated(self.engine, node, wanted.shares):
            note(f"{self.pool.hostname(node)} does not see what {folder} holds now")
            return False
        # A command that was interrupted may have closed it.
        is_worker = node.labels[ROLE_LABEL] == "worker"
        return not (is_worker and self.engine.execute(node.name, [BUSYBOX, "test", "-e", CLOSED]).status == 0)

    def _share_memory(self, worker: str, chosen: Options) -> None:
        for path, content in plan.memory_sharing(chosen).items():
            if self.engine.read(worker, f"/{path}") != content.decode():
                self.engine.write(worker, archive({path: content}))
                self.engine.execute(worker, [BUSYBOX, "killall", "-HUP", "condor_startd"])

    def _announce(self, going: Sequence[str], coming: Sequence[str], found: Mapping[str, Container]) -> None:
        moves = {
            "Replacing": [name for name in going if name in coming],
            "Removing": [name for name in going if name not in coming],
            "Adding": [name for name in coming if name not in going and found],
        }
        for doing, names in moves.items():
            if names:
                note(f"{doing} {', '.join(names)}")
        if any(found[name].labels[ROLE_LABEL] == "worker" for name in going):
            note("Jobs that do not end while their worker drains are requeued, and run again")

    def _rehearse(self, plans: Mapping[str, Plan]) -> None:
        """Have each role go through a start, so that a wrong option neither stops a node nor is remembered."""
        for role, each in plans.items():
            files = replace(each, files={**each.files, PASSWORD: new_password()}).archive()
            settings = {name: value for name, value in each.settings.items() if name != "ports"}
            settings["environment"] = settings["environment"] | {"POOL_PASSWORD_FILE": f"/{PASSWORD}"}
            settings |= {"tmpfs": {HOMES: ""} if HOMES in each.volumes else {}, "labels": {HELPER_LABEL: self.name}}
            shares = mounts.read_only_throughout(self.engine, each.shares)
            devices: dict[str, Any] = {"shares": shares, "gpus": each.gpus, "online": each.is_invited}
            result = self.engine.run(each.image, ["check", role], files=files, **devices, **settings)
            if result.status:
                cause = result.output.strip().rpartition("\n")[2].removeprefix(PREFIX)
                raise Problem(f"nothing was changed, since the {role} node would not start: {cause}")

    def _remove(self, nodes: Sequence[Container], had: Options, progress: Progress, *, delete: bool = False) -> None:
        """Workers go first, to requeue their jobs. All are closed beforehand, so that none takes those jobs."""
        close = [BUSYBOX, "sh", "-c", f"echo START = false >{CLOSED} && {BUSYBOX} killall -HUP condor_startd"]
        workers = [node for node in nodes if node.labels[ROLE_LABEL] == "worker" and node.state == "running"]
        for node in workers:
            self.engine.execute(node.name, close)
        if workers:
            self._vacate_parallel_jobs(list(map(self.pool.hostname, workers)))
        patience = LONGEST_DRAIN if had.variable("DRAIN_SECONDS") else None
        # One at a time: Docker 20.10 can deadlock when two containers leave a network together.
        order = (RELAY, "worker", "submit", "head")
        for node in sorted(nodes, key=lambda node: order.index(node.labels[ROLE_LABEL])):
            progress(f"stopping {self.pool.hostname(node)}")
            # Before options had a format's number, a base's VOLUME got no name, and users' files may be on it.
            is_older = node.labels[ROLE_LABEL] == "submit" and '"format"' not in node.labels.get(OPTIONS_LABEL, "")
            self.engine.remove_container(node.name, patience, keep_volumes=is_older and not delete)

    def _vacate_parallel_jobs(self, hostnames: Sequence[str]) -> None:
        """Stop all of a job's nodes at once. A job that lost them one by one would fail, and not run again."""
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
        files = archive({PASSWORD: new_password().encode()})
        variables = {"POOL_DOMAIN": head.settings["environment"].get("POOL_DOMAIN", "")}
        variables["POOL_PASSWORD_FILE"] = f"/{PASSWORD}"
        unfinished = self._volume(UNFINISHED)
        volumes = {self._volume(f"{role}-credentials"): f"/credentials/{role}" for role in IMAGE_OF}
        script = " && ".join(f"{NODE} credentials {role} /credentials/{role}" for role in IMAGE_OF)
        how: dict[str, Any] = {"environment": variables, "labels": {HELPER_LABEL: self.name}}
        result = self.engine.run(head.image, [BUSYBOX, "sh", "-c", script], volumes=volumes, files=files, **how)
        if result.status:
            raise Problem(f"cannot make the pool's credentials: {result.output}")
        self.engine.remove_volume(unfinished)

    def _volumes(self, each: Plan) -> list[str]:
        """Users may keep files where the base declares a VOLUME, so on the submit node each gets one that lasts."""
        image, taken = self.engine.image(each.image), {*each.volumes, *(share.target for share in each.shares)}
        declared = set(image.volumes if image and each.role == "submit" else ()) - taken - {"/tmp", "/var/tmp"}
        names = {path: f"volume-{hashlib.sha256(path.encode()).hexdigest()[:8]}" for path in declared}
        volumes = [f"{self._volume(name)}:{path}" for path, name in {**each.volumes, **names}.items()]
        credentials = f"{self.name}-{each.role}-credentials:/run/secrets/condor:ro"
        return volumes if each.role == RELAY or each.is_invited else [*volumes, credentials]

    def _start(self, hostname: str, each: Plan, chosen: Options, digest: str) -> None:
        files = {path: text.encode() for path, text in each.files.items()}
        files |= plan.memory_sharing(chosen) if each.role == "worker" else {}
        labels = {PLAN_LABEL: digest, OPTIONS_LABEL: chosen.dump()}
        self.engine.start(
            each.image,
            archive(files) if files else None,
            f"{self.name}-{hostname}",
            gpus=each.gpus,
            shares=mounts.read_only_throughout(self.engine, each.shares),
            second_network="bridge" if each.role == RELAY else None,
            hostname=hostname,
            network=self.name,
            volumes=self._volumes(each),
            labels={POOL_LABEL: self.name, ROLE_LABEL: each.role, **labels},
            restart_policy={"Name": "unless-stopped"},
            **each.settings,
        )

    def _wait_until_ready(self, name: str, progress: Progress) -> None:
        began = prepared = time.monotonic()
        restarts = self.engine.restarts(name)
        while time.monotonic() < min(prepared + START_SECONDS, began + PREPARING_SECONDS):
            running = any(node.name == name and node.state == "running" for node in self.pool.nodes())
            if not running or self.engine.restarts(name) > restarts:
                raise Problem(f"{name} stopped: {self._last_line(name)}")
            if not (answer := self.engine.execute(name, [NODE, "ready"])).status:
                return
            if "no node has started" in answer.output:
                prepared = time.monotonic()
                progress(f"waiting for {name}. {self._last_line(name)}")
            time.sleep(0.2)
        raise Problem(f"{name} is not ready after {START_SECONDS} s. Run: condorbox doctor --name {self.name}")

    def _last_line(self, name: str) -> str:
        return self.engine.logs(name).strip().rpartition("\n")[2]
